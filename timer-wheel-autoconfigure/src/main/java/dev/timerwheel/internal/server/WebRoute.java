package dev.timerwheel.internal.server;

import dev.timerwheel.TimeoutMode;
import dev.timerwheel.internal.call.Policy;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import org.springframework.web.util.pattern.PathPattern;
import org.springframework.web.util.pattern.PathPatternParser;

/**
 * A limit for some requests, as the properties give it.
 *
 * @param paths empty for the route that takes what no other does
 * @param methods empty for all
 */
record WebRoute(String name, List<PathPattern> paths, Set<String> methods, Policy policy) {

    static final Policy NO_LIMIT = new Policy(null, null, TimeoutMode.INTERRUPT, Policy.PROPERTY, false);

    private static final Pattern VARIABLE = Pattern.compile("(?<=/)\\{[\\w-]+}(?=/|$)");
    private static final Pattern REST_VARIABLE = Pattern.compile("\\{\\*[\\w-]+}");

    /** Returns the pattern with wildcards for its variables, so that two spellings of one path compare as equal. */
    static PathPattern shape(PathPattern path) {
        String text = VARIABLE.matcher(path.getPatternString()).replaceAll("*");
        return PathPatternParser.defaultInstance.parse(
                REST_VARIABLE.matcher(text).replaceAll("**"));
    }

    boolean takes(String method) {
        // Spring answers HEAD with the handler of GET.
        return methods.isEmpty() || methods.contains(method) || (method.equals("HEAD") && methods.contains("GET"));
    }
}

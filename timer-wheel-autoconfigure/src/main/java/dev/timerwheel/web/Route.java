package dev.timerwheel.web;

import dev.timerwheel.internal.guard.Policy;
import java.util.List;
import java.util.Set;
import org.springframework.web.util.pattern.PathPattern;

/**
 * A limit for some requests, as the properties give it.
 *
 * @param paths empty for the route that takes what no other does
 * @param methods empty for all
 */
record Route(String name, List<PathPattern> paths, Set<String> methods, Policy policy) {

    boolean takes(String method) {
        // Spring answers HEAD with the handler of GET.
        return methods.isEmpty() || methods.contains(method) || (method.equals("HEAD") && methods.contains("GET"));
    }
}

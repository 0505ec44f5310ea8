package dev.timerwheel.internal.limits;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.springframework.boot.context.properties.bind.Bindable;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.boot.context.properties.bind.PropertySourcesPlaceholdersResolver;
import org.springframework.boot.context.properties.source.ConfigurationPropertySource;
import org.springframework.boot.context.properties.source.ConfigurationPropertySources;
import org.springframework.core.env.Environment;
import org.springframework.core.env.SystemEnvironmentPropertySource;

/**
 * An entry of a map of properties whose keys hold the names of timeouts.
 *
 * @param source where it is set
 */
public record NamedProperty(String prefix, String key, String value, ConfigurationPropertySource source) {

    private static final Pattern DASHES = Pattern.compile("[-_]");
    private static final Pattern PUNCTUATION = Pattern.compile("[^\\p{L}\\p{N}]");

    /**
     * Returns the entries below the prefix, highest precedence first. Each source is bound apart: in one merged map, a
     * file's spelling of a name could hide another spelling from a source of higher precedence.
     */
    public static List<NamedProperty> readAll(Environment environment, String prefix) {
        List<NamedProperty> properties = new ArrayList<>();
        for (ConfigurationPropertySource source : ConfigurationPropertySources.get(environment)) {
            // Boot reads TIMER_WHEEL_ as timer-wheel for single values, but for maps only TIMERWHEEL_.
            for (String spelling :
                    holdsVariables(source) ? List.of(prefix, prefix.replace('-', '.')) : List.of(prefix)) {
                binder(source, environment)
                        .bind(spelling, Bindable.mapOf(String.class, String.class))
                        .orElse(Map.of())
                        .forEach((key, value) -> properties.add(new NamedProperty(prefix, key, value, source)));
            }
        }
        return properties;
    }

    static Binder binder(ConfigurationPropertySource source, Environment environment) {
        return new Binder(List.of(source), new PropertySourcesPlaceholdersResolver(environment));
    }

    static boolean holdsVariables(ConfigurationPropertySource source) {
        return source.getUnderlyingSource() instanceof SystemEnvironmentPropertySource;
    }

    /** Returns whether it is an environment variable, whose underscores may stand for dots or for dashes. */
    public boolean variable() {
        return holdsVariables(source);
    }

    /** Returns whether the key means this name. Case and dashes do not count. */
    boolean matches(String name) {
        return means(key, name, variable());
    }

    static boolean means(String spelled, String name, boolean variable) {
        Pattern ignored = variable ? PUNCTUATION : DASHES;
        return ignored.matcher(spelled)
                .replaceAll("")
                .equalsIgnoreCase(ignored.matcher(name).replaceAll(""));
    }

    String fullName() {
        return prefix + "." + key;
    }

    /** Returns the value with the place where it is set, for a message. */
    String quoted() {
        return "'" + value + "' from " + (variable() ? "the environment variable for " : "") + fullName();
    }
}

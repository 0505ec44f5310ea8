package dev.timerwheel.internal.method;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.bind.Bindable;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.boot.context.properties.bind.PropertySourcesPlaceholdersResolver;
import org.springframework.boot.context.properties.source.ConfigurationPropertySource;
import org.springframework.boot.context.properties.source.ConfigurationPropertySources;
import org.springframework.core.env.Environment;
import org.springframework.core.env.SystemEnvironmentPropertySource;

/**
 * One map of properties that override annotations by name. Thread-safe.
 *
 * <p>Each property source is bound apart. In one merged map, a file's spelling of a name could hide another spelling
 * from a source of higher precedence.
 */
final class Overrides {

    private static final Pattern DASHES = Pattern.compile("[-_]");
    private static final Pattern PUNCTUATION = Pattern.compile("[^\\p{L}\\p{N}]");

    private final Environment environment;
    private final String prefix;
    private final Set<String> names = ConcurrentHashMap.newKeySet();

    private volatile List<Property> properties; // highest precedence first

    Overrides(Environment environment, String prefix) {
        this.environment = environment;
        this.prefix = prefix;
        this.properties = read(environment, prefix);
    }

    void reload() {
        properties = read(environment, prefix);
    }

    /**
     * Returns whether a name as a property spells it means this one.
     *
     * @param variable whether it is from an environment variable, whose underscores may stand for dots or for dashes
     */
    static boolean means(String spelled, String name, boolean variable) {
        Pattern ignored = variable ? PUNCTUATION : DASHES;
        return ignored.matcher(spelled.toLowerCase(Locale.ROOT))
                .replaceAll("")
                .equals(ignored.matcher(name.toLowerCase(Locale.ROOT)).replaceAll(""));
    }

    static List<Property> read(Environment environment, String prefix) {
        List<Property> properties = new ArrayList<>();
        for (ConfigurationPropertySource source : ConfigurationPropertySources.get(environment)) {
            Binder binder = new Binder(List.of(source), new PropertySourcesPlaceholdersResolver(environment));
            boolean variables = source.getUnderlyingSource() instanceof SystemEnvironmentPropertySource;
            // Boot reads TIMER_WHEEL_ as timer-wheel for single values, but for maps only TIMERWHEEL_.
            for (String spelling : variables ? List.of(prefix, prefix.replace('-', '.')) : List.of(prefix)) {
                binder.bind(spelling, Bindable.mapOf(String.class, String.class))
                        .orElse(Map.of())
                        .forEach((key, value) -> properties.add(new Property(prefix, key, value, variables)));
            }
        }
        return List.copyOf(properties);
    }

    /** Returns the property in force for this name, and notes that the name is in use. */
    @Nullable
    Property find(String name) {
        names.add(name);
        return properties.stream()
                .filter(property -> property.matches(name))
                .findFirst()
                .orElse(null);
    }

    /** Returns the properties that match none of the names asked for so far. */
    List<Property> unused() {
        return properties.stream()
                .filter(property -> names.stream().noneMatch(property::matches))
                .toList();
    }

    /** @param variable whether it is an environment variable */
    record Property(String prefix, String key, String value, boolean variable) {

        String fullName() {
            return prefix + "." + key;
        }

        boolean matches(String name) {
            return means(key, name, variable);
        }
    }
}

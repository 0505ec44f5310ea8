package dev.timerwheel.aspect;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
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

    private final List<Property> properties = new ArrayList<>(); // highest precedence first
    private final Set<String> names = ConcurrentHashMap.newKeySet();

    Overrides(Environment environment, String prefix) {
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

    /** @param variable whether it is an environment variable, whose underscores may stand for dots or for dashes */
    record Property(String prefix, String key, String value, boolean variable) {

        String fullName() {
            return prefix + "." + key;
        }

        boolean matches(String name) {
            return canonical(key).equals(canonical(name));
        }

        private String canonical(String name) {
            return name.toLowerCase(Locale.ROOT).replaceAll(variable ? "[^\\p{L}\\p{N}]" : "[-_]", "");
        }
    }
}

package dev.timerwheel.internal.limits;

import dev.timerwheel.internal.call.CallRegistry;
import java.util.List;
import java.util.function.Predicate;
import org.springframework.boot.context.properties.bind.BindResult;
import org.springframework.boot.context.properties.bind.Bindable;
import org.springframework.boot.context.properties.source.ConfigurationPropertyName;
import org.springframework.boot.context.properties.source.ConfigurationPropertySource;
import org.springframework.boot.context.properties.source.ConfigurationPropertySources;
import org.springframework.boot.context.properties.source.ConfigurationPropertyState;
import org.springframework.boot.context.properties.source.InvalidConfigurationPropertyValueException;
import org.springframework.core.env.Environment;

/**
 * Names of timeouts, as a property spells them.
 *
 * @param variable whether they come from an environment variable
 */
record NameList(String property, List<String> entries, boolean variable) {

    private static final String ALL = "*";

    NameList {
        entries = entries.stream()
                .map(LimitText::strip)
                .filter(entry -> !entry.isEmpty())
                .toList();
        for (String entry : entries) {
            if (entry.equalsIgnoreCase("true") || entry.equalsIgnoreCase("false")) {
                throw invalid(property, entry, "It takes names. Write * for all of them, or leave it empty for none.");
            }
            if (entry.contains(ALL) && !entry.equals(ALL)) {
                throw invalid(
                        property,
                        entry,
                        "It takes no patterns. Write whole names with commas between them, or * alone.");
            }
        }
    }

    static NameList all(String property) {
        return new NameList(property, List.of(ALL), false);
    }

    static NameList read(String property, Environment environment) {
        for (ConfigurationPropertySource source : ConfigurationPropertySources.get(environment)) {
            BindResult<List<String>> bound =
                    NamedProperty.binder(source, environment).bind(property, Bindable.listOf(String.class));
            if (bound.isBound()) {
                return new NameList(property, bound.get(), NamedProperty.holdsVariables(source));
            }
            // Written like its neighbours 'limit' and 'mode', it would be ignored, and the limits enforced.
            if (source.containsDescendantOf(ConfigurationPropertyName.of(property))
                    == ConfigurationPropertyState.PRESENT) {
                throw invalid(property, "a map", "It takes a list: write " + property + "=Orders.place,Orders.cancel.");
            }
        }
        return new NameList(property, List.of(), false);
    }

    Predicate<String> in(CallRegistry calls) {
        return name -> entries.stream().anyMatch(entry -> covers(entry, name, calls));
    }

    /** Returns the entries that cover no name so far. */
    List<String> unknownTo(List<CallRegistry> registries) {
        return entries.stream()
                .filter(entry -> !entry.equals(ALL))
                .filter(entry -> registries.stream()
                        .noneMatch(calls -> calls.all().stream().anyMatch(stats -> covers(entry, stats.name(), calls))))
                .toList();
    }

    /** An entry that is exactly one timeout's name, such as {@code v1-1}, leaves {@code v11} enforced. */
    private boolean covers(String entry, String name, CallRegistry calls) {
        return entry.equals(ALL)
                || entry.equals(name)
                || (calls.find(entry) == null && NamedProperty.means(entry, name, variable));
    }

    private static RuntimeException invalid(String property, String value, String reason) {
        return new InvalidConfigurationPropertyValueException(property, value, reason);
    }
}

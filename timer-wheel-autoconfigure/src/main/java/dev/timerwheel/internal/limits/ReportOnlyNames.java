package dev.timerwheel.internal.limits;

import dev.timerwheel.internal.call.CallRegistry;
import java.util.List;
import org.springframework.boot.context.properties.bind.BindResult;
import org.springframework.boot.context.properties.bind.Bindable;
import org.springframework.boot.context.properties.source.ConfigurationPropertyName;
import org.springframework.boot.context.properties.source.ConfigurationPropertySource;
import org.springframework.boot.context.properties.source.ConfigurationPropertySources;
import org.springframework.boot.context.properties.source.ConfigurationPropertyState;
import org.springframework.boot.context.properties.source.InvalidConfigurationPropertyValueException;
import org.springframework.core.env.Environment;

/**
 * The names whose limits are only measured, as the property spells them.
 *
 * @param variable whether they come from an environment variable
 */
record ReportOnlyNames(List<String> entries, boolean variable) {

    static final String PROPERTY = "timer-wheel.timeouts.report-only";

    private static final String ALL = "*";

    ReportOnlyNames {
        entries = entries.stream()
                .map(LimitText::strip)
                .filter(entry -> !entry.isEmpty())
                .toList();
        for (String entry : entries) {
            if (entry.equalsIgnoreCase("true") || entry.equalsIgnoreCase("false")) {
                throw invalid(entry, "It takes names. Write * for all of them, or leave it empty for none.");
            }
            if (entry.contains(ALL) && !entry.equals(ALL)) {
                throw invalid(entry, "It takes no patterns. Write whole names with commas between them, or * alone.");
            }
        }
    }

    static ReportOnlyNames read(Environment environment) {
        for (ConfigurationPropertySource source : ConfigurationPropertySources.get(environment)) {
            BindResult<List<String>> bound =
                    NamedProperty.binder(source, environment).bind(PROPERTY, Bindable.listOf(String.class));
            if (bound.isBound()) {
                return new ReportOnlyNames(bound.get(), NamedProperty.holdsVariables(source));
            }
            // Written like its neighbours 'limit' and 'mode', it would be ignored, and the limits enforced.
            if (source.containsDescendantOf(ConfigurationPropertyName.of(PROPERTY))
                    == ConfigurationPropertyState.PRESENT) {
                throw invalid("a map", "It takes a list: write " + PROPERTY + "=Orders.place,Orders.cancel.");
            }
        }
        return new ReportOnlyNames(List.of(), false);
    }

    void applyTo(CallRegistry calls) {
        calls.reportOnly(name -> entries.stream().anyMatch(entry -> covers(entry, name, calls)));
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

    private static RuntimeException invalid(String value, String reason) {
        return new InvalidConfigurationPropertyValueException(PROPERTY, value, reason);
    }
}

package dev.timerwheel.internal.method;

import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.core.env.Environment;

/** Internal. Reads properties that have a timeout's name in their key, for limits that no annotation declares. */
public final class NamedProperties {

    private final Environment environment;
    private final @Nullable WheelTimeoutPostProcessor annotations;

    /** @param annotations null if they are switched off */
    public NamedProperties(Environment environment, @Nullable WheelTimeoutPostProcessor annotations) {
        this.environment = environment;
        this.annotations = annotations;
    }

    /** Returns the keys below this prefix with their values, highest precedence first. */
    public List<Map.Entry<String, String>> under(String prefix) {
        return Overrides.read(environment, prefix).stream()
                .map(property -> Map.entry(property.key(), property.value()))
                .toList();
    }

    /** Returns the full name and the value of the property in force for this name, which counts as in use from now on. */
    public Map.@Nullable Entry<String, String> find(String prefix, String name) {
        if (annotations != null) {
            annotations.limits().reserve(name);
        }
        Overrides.Property property = new Overrides(environment, prefix).find(name);
        return property == null ? null : Map.entry(property.fullName(), property.value());
    }
}

package dev.timerwheel.internal.limits;

import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.springframework.boot.context.properties.source.ConfigurationProperty;
import org.springframework.boot.context.properties.source.ConfigurationPropertyName;
import org.springframework.boot.context.properties.source.ConfigurationPropertySource;
import org.springframework.boot.context.properties.source.ConfigurationPropertySources;
import org.springframework.boot.context.properties.source.IterableConfigurationPropertySource;
import org.springframework.core.env.Environment;

/**
 * Warns of a setting that YAML did not take for one. Without a plain space after its colon, as in text pasted from a web
 * page, a line is the value of the key above it, and Boot ignores a value that is given for a group of properties.
 */
final class SwallowedKeys {

    private static final Log LOG = LogFactory.getLog(SwallowedKeys.class);
    private static final ConfigurationPropertyName OURS = ConfigurationPropertyName.of("timer-wheel");

    /** Not a URL, which Kubernetes puts into {@code TIMERWHEEL_PORT} for a service of that name. */
    private static final Pattern KEY = Pattern.compile("([\\w.\\[\\]-]+)\\h*:[^ /]");

    private SwallowedKeys() {}

    static void warnOf(Environment environment) {
        for (ConfigurationPropertySource source : ConfigurationPropertySources.get(environment)) {
            if (source instanceof IterableConfigurationPropertySource names) {
                names.stream().filter(SwallowedKeys::isGroup).forEach(name -> check(source, name));
            }
        }
    }

    /** Below {@code timer-wheel.timeouts} and its like, a value may be a name or a path that has a colon. */
    private static boolean isGroup(ConfigurationPropertyName name) {
        return OURS.equals(name) || OURS.isParentOf(name);
    }

    private static void check(ConfigurationPropertySource source, ConfigurationPropertyName name) {
        ConfigurationProperty property = source.getConfigurationProperty(name);
        Matcher key = KEY.matcher(property == null ? "" : property.getValue().toString());
        if (key.lookingAt()) {
            LOG.warn("The property " + name + "." + key.group(1) + " has no effect: YAML needs a plain space after "
                    + "its colon, and there is none, or a non-breaking one.");
        }
    }
}

package dev.timerwheel.internal.method;

import dev.timerwheel.TimerWheel;
import dev.timerwheel.internal.WheelInternals;
import dev.timerwheel.internal.call.CallRegistry;
import java.util.ArrayList;
import java.util.List;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.boot.context.properties.bind.BindResult;
import org.springframework.boot.context.properties.bind.Bindable;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.boot.context.properties.bind.PropertySourcesPlaceholdersResolver;
import org.springframework.boot.context.properties.source.ConfigurationPropertyName;
import org.springframework.boot.context.properties.source.ConfigurationPropertySource;
import org.springframework.boot.context.properties.source.ConfigurationPropertySources;
import org.springframework.boot.context.properties.source.ConfigurationPropertyState;
import org.springframework.boot.context.properties.source.InvalidConfigurationPropertyValueException;
import org.springframework.core.env.Environment;
import org.springframework.core.env.SystemEnvironmentPropertySource;

/** Internal. Tells each {@link TimerWheel}, before its first call, whose limits are only measured. Thread-safe. */
public final class ReportOnlyNames implements BeanPostProcessor {

    private static final Log LOG = LogFactory.getLog(ReportOnlyNames.class);
    private static final String PROPERTY = "timer-wheel.timeouts.report-only";
    private static final String ALL = "*";

    private final Environment environment;

    // Guarded by this object's monitor.
    private final List<CallRegistry> registries = new ArrayList<>();
    private Choice choice;

    public ReportOnlyNames(Environment environment) {
        this.environment = environment;
        this.choice = read(environment);
    }

    @Override
    public Object postProcessAfterInitialization(Object bean, String beanName) {
        if (bean instanceof TimerWheel wheel) {
            add(WheelInternals.of(wheel).guard().calls());
        }
        return bean;
    }

    /** Reads the property again. If that throws, nothing has changed. */
    synchronized void reload() {
        Choice next = read(environment);
        if (!next.equals(choice)) {
            LOG.info("A refresh changed " + PROPERTY + " from " + choice.names() + " to " + next.names() + ".");
            choice = next;
            registries.forEach(registry -> registry.reportOnly(next::covers));
            warnOfUnknown();
        }
    }

    /** A misspelt name leaves a limit enforced that was only to be tried. */
    synchronized void warnOfUnknown() {
        for (String spelled : choice.names()) {
            boolean known = spelled.equals(ALL)
                    || registries.stream()
                            .flatMap(registry -> registry.all().stream())
                            .anyMatch(stats -> Overrides.means(spelled, stats.name(), choice.variable()));
            if (!known) {
                LOG.warn(PROPERTY + " lists '" + spelled + "', but no timeout has that name so far. Unless a template "
                        + "takes the name later, this has no effect. Separate names with commas.");
            }
        }
    }

    private synchronized void add(CallRegistry registry) {
        registries.add(registry);
        registry.reportOnly(choice::covers);
    }

    private static Choice read(Environment environment) {
        for (ConfigurationPropertySource source : ConfigurationPropertySources.get(environment)) {
            BindResult<List<String>> bound = new Binder(
                            List.of(source), new PropertySourcesPlaceholdersResolver(environment))
                    .bind(PROPERTY, Bindable.listOf(String.class));
            if (bound.isBound()) {
                List<String> names = bound.get().stream()
                        .map(String::strip)
                        .filter(name -> !name.isEmpty())
                        .toList();
                names.forEach(ReportOnlyNames::requireName);
                return new Choice(names, source.getUnderlyingSource() instanceof SystemEnvironmentPropertySource);
            }
            // Written like its neighbours 'limit' and 'mode', it would be ignored, and the limits enforced.
            if (source.containsDescendantOf(ConfigurationPropertyName.of(PROPERTY))
                    == ConfigurationPropertyState.PRESENT) {
                throw new InvalidConfigurationPropertyValueException(
                        PROPERTY, "a map", "It takes a list: write " + PROPERTY + "=Orders.place,Orders.cancel.");
            }
        }
        return new Choice(List.of(), false);
    }

    private static void requireName(String name) {
        if (name.equalsIgnoreCase("true") || name.equalsIgnoreCase("false")) {
            throw new InvalidConfigurationPropertyValueException(
                    PROPERTY, name, "It takes names. Write * for all of them, or leave it empty for none.");
        }
        if (name.contains(ALL) && !name.equals(ALL)) {
            throw new InvalidConfigurationPropertyValueException(
                    PROPERTY, name, "It takes no patterns. Write whole names with commas between them, or * alone.");
        }
    }

    private record Choice(List<String> names, boolean variable) {

        boolean covers(String name) {
            return names.stream().anyMatch(spelled -> spelled.equals(ALL) || Overrides.means(spelled, name, variable));
        }
    }
}

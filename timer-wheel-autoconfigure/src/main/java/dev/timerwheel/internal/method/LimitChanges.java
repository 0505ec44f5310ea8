package dev.timerwheel.internal.method;

import dev.timerwheel.TimeoutMode;
import dev.timerwheel.internal.call.PolicyText;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.context.ApplicationEvent;
import org.springframework.context.event.ContextRefreshedEvent;
import org.springframework.context.event.SmartApplicationListener;

/**
 * Internal. Holds limits that change at run time to the rules of start-up, and reads the properties again when Spring
 * Cloud says that they have changed. Thread-safe.
 */
public final class LimitChanges implements SmartApplicationListener {

    private static final Log LOG = LogFactory.getLog(LimitChanges.class);

    // Spelled out, so that an application without Spring Cloud never loads the class.
    private static final String ENVIRONMENT_CHANGE =
            "org.springframework.cloud.context.environment.EnvironmentChangeEvent";

    private final ReportOnlyNames reportOnly;
    private final @Nullable WheelTimeoutPostProcessor annotations;

    // Guarded by this object's monitor.
    private final Map<TimedMethod, Limits> refreshed = new HashMap<>();
    private boolean started;

    /** @param annotations null if they are switched off */
    public LimitChanges(ReportOnlyNames reportOnly, @Nullable WheelTimeoutPostProcessor annotations) {
        this.reportOnly = reportOnly;
        this.annotations = annotations;
    }

    /** Throws an {@link IllegalArgumentException} if a method of this name could not be held to the limit. */
    public synchronized void requireBoundable(String name, Duration limit) {
        for (TimedMethod method : annotations == null ? List.<TimedMethod>of() : annotations.methods()) {
            if (method.limits.name().equals(name)) {
                try {
                    check(method, limitsOf(method).withTotal(limit));
                } catch (InvalidTimeoutException e) {
                    throw new IllegalArgumentException(e.problem, e);
                }
            }
        }
    }

    @Override
    public boolean supportsEventType(Class<? extends ApplicationEvent> type) {
        for (Class<?> each = type; each != null; each = each.getSuperclass()) {
            if (each == ContextRefreshedEvent.class || each.getName().equals(ENVIRONMENT_CHANGE)) {
                return true;
            }
        }
        return false;
    }

    @Override
    public synchronized void onApplicationEvent(ApplicationEvent event) {
        if (!(event instanceof ContextRefreshedEvent ready)) {
            refresh();
        } else if (!started && isOurs(ready)) {
            started = true;
            reportOnly.warnOfUnknown();
            SwallowedKeys.warnOf(ready.getApplicationContext().getEnvironment());
        }
    }

    /** A child context, such as a Feign client's, may be ready while ours has yet to declare its names. */
    private boolean isOurs(ContextRefreshedEvent event) {
        return event.getApplicationContext().getBeansOfType(LimitChanges.class).containsValue(this);
    }

    private void refresh() {
        keepOldIfBad("the report-only names", reportOnly::reload);
        if (annotations == null) {
            return;
        }
        LimitReader reader = annotations.limits();
        List<String> unused = reader.unusedProperties();
        keepOldIfBad("the timeouts' properties", reader::reload);
        for (TimedMethod method : annotations.methods()) {
            keepOldIfBad(
                    "the limit and mode of " + method.limits.name(),
                    () -> change(method, reader.read(method.annotated)));
        }
        reader.unusedProperties().stream()
                .filter(property -> !unused.contains(property))
                .forEach(
                        property -> LOG.warn("The property " + property + " has no effect: no timeout has that name."));
    }

    private void change(TimedMethod method, Limits next) {
        Limits old = limitsOf(method);
        if (!next.name().equals(old.name())) {
            throw method.annotated.mistake(
                    "would be renamed to " + next.name(), "Restart the application to change a name.");
        }
        if (!next.policy().equals(old.policy())) {
            check(method, next);
            method.declare(next.policy());
            refreshed.put(method, next);
            LOG.info("A refresh changed the limit of " + old.name() + " from " + PolicyText.of(old.policy()) + " to "
                    + PolicyText.of(next.policy()) + ".");
        }
    }

    private Limits limitsOf(TimedMethod method) {
        return refreshed.getOrDefault(method, method.limits);
    }

    /** Repeats what start-up checks: first on the method itself, then on the advice around it. */
    private static void check(TimedMethod method, Limits limits) {
        TimedMethod candidate = TimedMethod.of(method.annotated, limits, method::wheel);
        boolean firstLimit = limits.total() != null && method.limits.total() == null;
        if (firstLimit && Shape.of(method.annotated) == Shape.FUTURE && !method.underAsync) {
            throw TimedMethod.unbounded(method.annotated);
        }
        if (limits.mode() == TimeoutMode.ABANDON && method.underTransaction) {
            throw candidate.abandonsTransaction();
        }
    }

    private static void keepOldIfBad(String what, Runnable change) {
        try {
            change.run();
        } catch (RuntimeException e) {
            LOG.error("A refresh left " + what + " unchanged: " + e.getMessage());
        }
    }
}

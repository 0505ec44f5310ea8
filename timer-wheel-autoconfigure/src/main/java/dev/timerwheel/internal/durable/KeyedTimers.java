package dev.timerwheel.internal.durable;

import dev.timerwheel.durable.DurableTimers;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import org.springframework.core.log.LogFormatUtils;

/** Internal. Checks the arguments of {@link DurableTimers}, and wakes this instance for the timers that it arms. */
public final class KeyedTimers implements DurableTimers {

    private static final int LONGEST_KEY = 255;

    private final DurableRuntime runtime;

    public KeyedTimers(DurableRuntime runtime) {
        this.runtime = runtime;
    }

    @Override
    public void schedule(String name, String key, Duration delay) {
        Instant now = runtime.clock().instant();
        if (Objects.requireNonNull(delay, "delay").toSeconds() > Micros.LAST.getEpochSecond() - now.getEpochSecond()) {
            throw new IllegalArgumentException("delay must end before the year 10000, but is " + delay);
        }
        schedule(name, key, delay.isNegative() ? now : now.plus(delay));
    }

    @Override
    public void schedule(String name, String key, Instant at) {
        if (Objects.requireNonNull(at, "at").isBefore(Micros.FIRST) || at.isAfter(Micros.LAST)) {
            throw new IllegalArgumentException("at must be in the years 1 to 9999, but is " + at);
        }
        List<String> names = namesOf(name, key);
        runtime.table().schedule(names, key, at, () -> runtime.wake(new ClaimLane.Due(name, false, at)));
    }

    @Override
    public boolean cancel(String name, String key) {
        List<String> names = namesOf(name, key);
        return runtime.table().cancel(names, key) == TimerTable.Cancellation.REMOVED;
    }

    @Override
    public Optional<Instant> dueAt(String name, String key) {
        List<String> names = namesOf(name, key);
        return runtime.table().dueAt(names, key);
    }

    private List<String> namesOf(String name, String key) {
        TimerMethod method = runtime.findMethod(Objects.requireNonNull(name, "name"));
        if (method == null) {
            throw new IllegalArgumentException("No bean has a method with @DurableTimer("
                    + LogFormatUtils.formatValue(name, true) + "). This application's names are "
                    + runtime.methods().keySet() + ".");
        }
        checkKey(key);
        return method.names();
    }

    static void checkKey(String key) {
        if (Objects.requireNonNull(key, "key").isEmpty() || key.length() > LONGEST_KEY) {
            throw new IllegalArgumentException(
                    "key must have 1 to " + LONGEST_KEY + " characters, but has " + key.length());
        }
        // PostgreSQL fails the transaction on the first, and drivers store the second as a question mark.
        if (key.codePoints().anyMatch(c -> c == 0 || Character.getType(c) == Character.SURROGATE)) {
            throw new IllegalArgumentException("key must contain neither NUL nor half of a surrogate pair");
        }
    }
}

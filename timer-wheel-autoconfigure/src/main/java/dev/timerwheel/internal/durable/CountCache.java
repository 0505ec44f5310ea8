package dev.timerwheel.internal.durable;

import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The table's counts, cached for one poll interval. They are taken only when someone asks, and on a thread of their
 * own, so that a slow or silent database does not hold up the endpoint or a scrape. Thread-safe.
 */
final class CountCache {

    private static final Duration LONGEST_WAIT = Duration.ofSeconds(2);
    private static final Duration SLOWEST_COUNT = Duration.ofSeconds(10);
    private static final Duration OLDEST_USABLE = Duration.ofMinutes(2);

    private final Supplier<List<TimerCount>> counter;
    private final Clock clock;
    private final Duration keep;

    private @Nullable Count latest; // guarded by this
    private @Nullable Count previous; // guarded by this
    private boolean outdated; // guarded by this

    CountCache(Supplier<List<TimerCount>> counter, Clock clock, Duration keep) {
        this.counter = counter;
        this.clock = clock;
        this.keep = keep;
    }

    /** While a count is merely slow, the one before it answers. */
    Counts counts() {
        Count count;
        Count fallback;
        synchronized (this) {
            Instant now = clock.instant();
            if (latest == null || (latest.result().isDone() && (outdated || latest.isOlderThan(keep, now)))) {
                previous = latest;
                latest = new Count(now, System.nanoTime(), DurableThreads.start(counter));
                outdated = false;
            }
            count = latest;
            fallback = previous == null || previous.isOlderThan(keep.plus(OLDEST_USABLE), now) ? null : previous;
        }
        Counts counts = count.await();
        boolean slow = !count.result().isDone() && !count.isOlderThan(SLOWEST_COUNT, clock.instant());
        return counts.problem() != null && slow && fallback != null ? fallback.await() : counts;
    }

    synchronized void invalidate() {
        outdated = true;
    }

    /** @param problem why the table cannot be read, if so */
    record Counts(List<TimerCount> names, @Nullable String problem) {}

    private record Count(Instant taken, long beganNanos, CompletableFuture<List<TimerCount>> result) {

        Counts await() {
            try {
                return new Counts(
                        DurableThreads.await(result, LONGEST_WAIT.minusNanos(System.nanoTime() - beganNanos)), null);
            } catch (RuntimeException e) {
                return new Counts(List.of(), DurableRuntime.describe(e));
            }
        }

        boolean isOlderThan(Duration age, Instant now) {
            return Duration.between(taken, now).abs().compareTo(age) >= 0;
        }
    }
}

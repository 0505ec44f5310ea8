package dev.timerwheel.internal.durable;

import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.scheduling.concurrent.CustomizableThreadFactory;

/**
 * The table's counts, cached for one poll interval. They are taken only when someone asks, and on a thread of their
 * own, so that a slow or silent database does not hold up the endpoint or a scrape. Thread-safe.
 */
final class Census {

    private static final Log LOG = LogFactory.getLog(Census.class);
    private static final Duration PATIENCE = Duration.ofSeconds(2);
    private static final Duration OLDEST_USABLE = Duration.ofMinutes(2);

    private final TimerTable table;
    private final Set<String> names;
    private final Clock clock;
    private final Duration keep;

    private @Nullable Count latest; // guarded by this
    private @Nullable Count previous; // guarded by this

    Census(TimerTable table, Set<String> names, Clock clock, Duration keep) {
        this.table = table;
        this.names = names;
        this.clock = clock;
        this.keep = keep;
    }

    /** Returns an entry for each name of this instance and each in the table, or nothing if they cannot be counted. */
    List<TimerCount> counts() {
        Count count;
        Count fallback;
        synchronized (this) {
            Instant now = clock.instant();
            if (latest == null || (latest.result().isDone() && latest.isOlderThan(keep, now))) {
                previous = latest;
                latest = begin(now);
            }
            count = latest;
            fallback = previous == null || previous.isOlderThan(keep.plus(OLDEST_USABLE), now) ? null : previous;
        }
        try {
            return count.result().get(count.giveUpNanos() - System.nanoTime(), TimeUnit.NANOSECONDS);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            return List.of();
        } catch (ExecutionException | TimeoutException e) {
            return fallback == null ? List.of() : fallback.result().getNow(List.of());
        }
    }

    private Count begin(Instant now) {
        CustomizableThreadFactory threads = new CustomizableThreadFactory("timer-wheel-durable-count-");
        threads.setDaemon(true);
        return new Count(
                now,
                System.nanoTime() + PATIENCE.toNanos(),
                CompletableFuture.supplyAsync(
                        () -> count(now), task -> threads.newThread(task).start()));
    }

    private List<TimerCount> count(Instant now) {
        Map<String, TimerCount> byName = new TreeMap<>();
        names.forEach(name -> byName.put(name, new TimerCount(name, 0, 0, 0, null)));
        try {
            table.count(now).forEach(count -> byName.put(count.name(), count));
        } catch (RuntimeException e) {
            LOG.debug("Cannot count the durable timers", e);
            return List.of();
        }
        return List.copyOf(byName.values());
    }

    private record Count(Instant taken, long giveUpNanos, CompletableFuture<List<TimerCount>> result) {

        boolean isOlderThan(Duration age, Instant now) {
            return Duration.between(taken, now).abs().compareTo(age) >= 0;
        }
    }
}

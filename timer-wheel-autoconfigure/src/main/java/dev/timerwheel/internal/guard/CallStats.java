package dev.timerwheel.internal.guard;

import dev.timerwheel.internal.loop.Log;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.LongAdder;
import org.jspecify.annotations.Nullable;

/** The limit and the counts of the calls of one name. Thread-safe. */
public final class CallStats {

    private static final String TEMPLATE = "template";

    private final String name;
    private final boolean overflow;
    private final LongAdder calls = new LongAdder();
    private final LongAdder timeouts = new LongAdder();
    private final List<Listener> listeners = new CopyOnWriteArrayList<>();

    private final AtomicLong overrunSequence = new AtomicLong();
    private final AtomicInteger overrunning = new AtomicInteger();
    private final ConcurrentSkipListMap<OverrunKey, Scope> overruns = new ConcurrentSkipListMap<>(
            Comparator.comparingLong(OverrunKey::startNanos).thenComparingLong(OverrunKey::sequence));

    private volatile @Nullable Setting setting;

    CallStats(String name, boolean overflow) {
        this.name = name;
        this.overflow = overflow;
    }

    public String name() {
        return name;
    }

    /** Returns the limit in force, or null if none is known: before a template's first call, and for the overflow. */
    public @Nullable Setting setting() {
        return setting;
    }

    /** States the limit that an annotation or a property gives this name. */
    public void declare(Setting declared) {
        if (!overflow) {
            setting = declared;
        }
    }

    /** Notes the limit of a template's latest call, unless the name has a declared one. */
    public void noteTemplateCall(Duration limit, String mode) {
        Setting known = setting;
        boolean stale = known == null
                || (known.origin().equals(TEMPLATE) && !(limit.equals(known.limit()) && mode.equals(known.mode())));
        if (stale) {
            declare(new Setting(limit, TEMPLATE, mode));
        }
    }

    /** Returns the number of calls that have ended for their callers. */
    public long calls() {
        return calls.sum();
    }

    public long timeouts() {
        return timeouts.sum();
    }

    /** Returns the number of calls whose deadline has passed and whose body is still running. */
    public int overrunning() {
        return overrunning.get();
    }

    /** Returns the overrunning calls that began first, oldest first. */
    public List<Overrun> oldestOverruns(int most) {
        return overruns.values().stream()
                .limit(most)
                .map(scope -> new Overrun(scope.threadName(), scope.elapsed()))
                .toList();
    }

    void listen(Listener listener) {
        listeners.add(listener);
    }

    void record(Outcome outcome, long nanos) {
        calls.increment();
        if (outcome == Outcome.TIMEOUT) {
            timeouts.increment();
        }
        for (Listener listener : listeners) {
            try {
                listener.callEnded(outcome, nanos);
            } catch (RuntimeException e) {
                Log.error("Recording a timed call failed", e);
            }
        }
    }

    OverrunKey beginOverrun(Scope scope) {
        OverrunKey key = new OverrunKey(scope.startNanos, overrunSequence.getAndIncrement());
        overruns.put(key, scope);
        overrunning.incrementAndGet();
        return key;
    }

    void endOverrun(OverrunKey key) {
        overruns.remove(key);
        overrunning.decrementAndGet();
    }

    /** Hears of each call once, on the thread that ends it: for a blocking call, the caller's. */
    @FunctionalInterface
    public interface Listener {
        void callEnded(Outcome outcome, long nanos);
    }

    /**
     * A limit and where it comes from.
     *
     * @param limit null if there is none
     * @param origin {@code annotation}, {@code property} or {@code template}
     */
    public record Setting(@Nullable Duration limit, String origin, String mode) {}

    /**
     * A call that runs past its deadline.
     *
     * @param thread null if the call occupies none
     * @param age the time since the call began
     */
    public record Overrun(@Nullable String thread, Duration age) {}

    record OverrunKey(long startNanos, long sequence) {}
}

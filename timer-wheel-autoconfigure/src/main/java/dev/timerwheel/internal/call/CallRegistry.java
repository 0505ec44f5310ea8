package dev.timerwheel.internal.call;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The counts of every name, up to a bound, so that names made from data cannot fill the heap. Thread-safe. */
public final class CallRegistry {

    /** The name under which calls are counted once {@link #MAX_NAMES} are in use. */
    public static final String OTHER = "other";

    static final int MAX_NAMES = 1000;

    private final Map<String, CallStats> byName = new ConcurrentHashMap<>(); // written under the monitor
    private final List<Function<CallStats, CallStats.Listener>> subscribers = new ArrayList<>(); // guarded by it

    private final Supplier<Guard.Quotas> quotas;

    private Predicate<String> reportOnly = name -> false; // guarded by the monitor
    private Predicate<String> neverRefused = name -> false; // guarded by the monitor

    CallRegistry(Supplier<Guard.Quotas> quotas) {
        this.quotas = quotas;
    }

    /** Returns the counts of all names, in alphabetical order. */
    public List<CallStats> all() {
        return byName.values().stream()
                .sorted(Comparator.comparing(CallStats::name))
                .toList();
    }

    /** Returns the counts of this name, or null if it is not in use. */
    public @Nullable CallStats find(String name) {
        return byName.get(name);
    }

    /** Has the limits of these names, present and future, only measured. It replaces the choice made before. */
    public synchronized void reportOnly(Predicate<String> names) {
        reportOnly = names;
        byName.values().forEach(stats -> stats.reportOnly(names.test(stats.name())));
    }

    /** Spares these names, present and future, any refusal for overload. It replaces the choice made before. */
    public synchronized void neverRefuse(Predicate<String> names) {
        neverRefused = names;
        byName.values().forEach(stats -> stats.neverRefuse(names.test(stats.name())));
    }

    /** Asks {@code subscriber} for a listener to each name, present and future. */
    public synchronized void subscribe(Function<CallStats, CallStats.Listener> subscriber) {
        subscribers.add(subscriber);
        byName.values().forEach(stats -> stats.listen(subscriber.apply(stats)));
    }

    CallStats forName(String name) {
        CallStats known = byName.get(name);
        if (known == null && byName.size() > MAX_NAMES) {
            known = byName.get(OTHER);
        }
        return known != null ? known : register(name);
    }

    private synchronized CallStats register(String name) {
        String key = byName.containsKey(name) || byName.size() < MAX_NAMES ? name : OTHER;
        CallStats known = byName.get(key);
        if (known != null) {
            return known;
        }
        CallStats stats = new CallStats(key, !key.equals(name), quotas.get());
        stats.reportOnly(reportOnly.test(key));
        stats.neverRefuse(neverRefused.test(key));
        subscribers.forEach(subscriber -> stats.listen(subscriber.apply(stats)));
        byName.put(key, stats);
        return stats;
    }
}

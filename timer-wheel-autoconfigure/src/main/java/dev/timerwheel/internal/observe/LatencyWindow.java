package dev.timerwheel.internal.observe;

import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReferenceArray;
import org.HdrHistogram.AtomicHistogram;
import org.HdrHistogram.Histogram;
import org.jspecify.annotations.Nullable;

/**
 * How long the calls of one name took in about the last ten minutes. Thread-safe, and takes no lock.
 *
 * <p>It is a ring of histograms, each for one stretch of time. The first call of a new stretch replaces the oldest
 * histogram, so no timer runs and an idle wheel stays asleep.
 */
public final class LatencyWindow {

    // With the newest slice partly filled, these cover between 9 min 10 s and 11 min.
    private static final int SLICES = 6;
    private static final long SLICE_NANOS = TimeUnit.SECONDS.toNanos(110);

    // One digit is exact up to 31 ms and at most 1/16 too high above. A second would take seven times the memory.
    private static final int DIGITS = 1;
    private static final long LONGEST_MILLIS = TimeUnit.DAYS.toMillis(1);

    /** The 99.9th percentile is the slowest call but one in so many. */
    private static final int TAIL = 1000;

    private final AtomicReferenceArray<@Nullable Slice> ring = new AtomicReferenceArray<>(SLICES);

    /** @param timedOut whether the call timed out, so that nobody knows how long it would have taken */
    void record(long nowNanos, long elapsedNanos, boolean timedOut) {
        long millis = Math.max(0, (elapsedNanos + 999_999) / 1_000_000);
        Slice slice = sliceFor(nowNanos / SLICE_NANOS);
        if (millis > slice.maxMillis.get()) {
            slice.maxMillis.accumulateAndGet(millis, Math::max);
        }
        if (timedOut) {
            slice.timedOut.incrementAndGet();
        }
        slice.millis.recordValue(Math.min(millis, LONGEST_MILLIS));
    }

    /** Returns null if no call has ended within the window. */
    @Nullable
    Reading read(long nowNanos) {
        Histogram all = new Histogram(LONGEST_MILLIS, DIGITS);
        long maxMillis = 0;
        long timedOut = 0;
        for (int i = 0; i < SLICES; i++) {
            Slice slice = ring.get(i);
            if (slice != null && slice.number > nowNanos / SLICE_NANOS - SLICES) {
                all.add(slice.millis);
                maxMillis = Math.max(maxMillis, slice.maxMillis.get());
                timedOut += slice.timedOut.get();
            }
        }
        long samples = all.getTotalCount();
        if (samples == 0) {
            return null;
        }
        Latency latency = new Latency(
                samples,
                Math.min(maxMillis, all.getValueAtPercentile(50)),
                Math.min(maxMillis, all.getValueAtPercentile(99)),
                Math.min(maxMillis, all.getValueAtPercentile(99.9)),
                maxMillis);
        boolean tailKnown = samples >= TAIL && timedOut <= samples / TAIL;
        return new Reading(latency, tailKnown ? Math.max(1, (latency.p999Millis() * 3 + 1) / 2) : null);
    }

    private Slice sliceFor(long number) {
        int index = (int) (number % SLICES);
        while (true) {
            Slice slice = ring.get(index);
            if (slice != null && slice.number >= number) {
                return slice;
            }
            ring.compareAndSet(index, slice, new Slice(number));
        }
    }

    public record Reading(Latency latency, @Nullable Long suggestedLimitMillis) {}

    public record Latency(long samples, long p50Millis, long p99Millis, long p999Millis, long maxMillis) {}

    private static final class Slice {

        final long number;
        final AtomicHistogram millis = new AtomicHistogram(LONGEST_MILLIS, DIGITS);
        final AtomicLong maxMillis = new AtomicLong();
        final AtomicLong timedOut = new AtomicLong();

        Slice(long number) {
            this.number = number;
        }
    }
}

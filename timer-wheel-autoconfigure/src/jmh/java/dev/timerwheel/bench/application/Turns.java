package dev.timerwheel.bench.application;

import com.sun.management.ThreadMXBean;
import java.lang.management.ManagementFactory;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Random;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import java.util.function.ToDoubleFunction;
import java.util.stream.IntStream;

/**
 * Compares a call with and without our adapter. The subjects take turns in slices so short that a slow spell of the host
 * hits them alike, and each slice is compared with the bare one of its round.
 */
final class Turns {

    private static final long SLICE_NANOS = TimeUnit.MILLISECONDS.toNanos(5);
    private static final int MOST_COMPILING_PERCENT = 25;
    private static final ThreadMXBean THREADS = ManagementFactory.getPlatformMXBean(ThreadMXBean.class);

    @SuppressWarnings("UnusedVariable") // written so that the compiler cannot drop a call's result
    private static volatile Object sink;

    private final Subject bare;
    private final Subject control;
    private final Subject annotated;
    private final Subject outside;
    private final Subject under;
    private double compilingPercent;

    Turns(String bareTitle, Supplier<?> bareCall, Supplier<?> adaptedCall, Limit limit) {
        if (!bareCall.get().equals(limit.generous(adaptedCall))) {
            throw new IllegalStateException("The subjects give different answers");
        }
        bare = new Subject(bareTitle, bareCall);
        control = new Subject("The same again, to show the noise", bareCall);
        annotated = new Subject("The same under a limit, without the adapter", () -> limit.generous(bareCall));
        outside = new Subject("Timer Wheel, outside a limit", adaptedCall);
        under = new Subject("Timer Wheel, under a limit", () -> limit.generous(adaptedCall));
    }

    void measure(Duration warmUp, Duration span) {
        run(warmUp);
        subjects().forEach(subject -> subject.slices.clear());
        long compiledMillis = ManagementFactory.getCompilationMXBean().getTotalCompilationTime();
        run(span);
        compiledMillis = ManagementFactory.getCompilationMXBean().getTotalCompilationTime() - compiledMillis;
        compilingPercent = 100.0 * compiledMillis / span.toMillis();
    }

    void print(String title, int allowedOutside, int allowedUnder) {
        Markdown.heading(title, "Wall time, us", "Over the first", "Caller's CPU, us", "Bytes allocated", "Target");
        for (Subject subject : subjects()) {
            Readings percent = new Readings(IntStream.range(0, bare.slices.size())
                    .mapToDouble(round -> 100
                            * (subject.slices.get(round).wallNanos()
                                            / bare.slices.get(round).wallNanos()
                                    - 1)));
            boolean ours = subject == outside || subject == under;
            int allowedPercent = subject == outside ? allowedOutside : allowedUnder;
            Markdown.row(
                    subject.title,
                    Markdown.number(subject.median(Slice::wallNanos) / 1000, 1),
                    subject == bare
                            ? ""
                            : String.format(Locale.ROOT, "%+.1f%% +/- %.1f", percent.median(), percent.medianError()),
                    Markdown.number(subject.median(Slice::cpuNanos) / 1000, 1),
                    Markdown.number(subject.median(Slice::bytes), 0),
                    ours ? Markdown.verdict("within " + allowedPercent + "%", percent.median() <= allowedPercent) : "");
        }
        if (compilingPercent > MOST_COMPILING_PERCENT) {
            Markdown.paragraph("**Not yet warm:** the JVM was compiling for " + Markdown.number(compilingPercent, 0)
                    + "% of this measurement.");
        }
    }

    double bytesAddedOutside() {
        return outside.median(Slice::bytes) - bare.median(Slice::bytes);
    }

    double bytesAddedUnder() {
        return under.median(Slice::bytes) - bare.median(Slice::bytes);
    }

    private List<Subject> subjects() {
        return List.of(bare, control, annotated, outside, under);
    }

    private void run(Duration span) {
        // Shuffled, so that nobody always follows the same subject or meets the same periodic work.
        List<Subject> order = new ArrayList<>(subjects());
        Random random = new Random(1);
        long startNanos = System.nanoTime();
        do {
            Collections.shuffle(order, random);
            order.forEach(Subject::takeTurn);
        } while (System.nanoTime() - startNanos < span.toNanos());
    }

    /** What one call cost, on average over a slice. */
    private record Slice(double wallNanos, double cpuNanos, double bytes) {}

    private static final class Subject {

        final String title;
        final Supplier<?> call;
        final List<Slice> slices = new ArrayList<>();

        Subject(String title, Supplier<?> call) {
            this.title = title;
            this.call = call;
        }

        void takeTurn() {
            long bytesBefore = THREADS.getCurrentThreadAllocatedBytes();
            long cpuBefore = THREADS.getCurrentThreadCpuTime();
            long startNanos = System.nanoTime();
            double calls = 0;
            long wallNanos;
            do {
                sink = call.get();
                calls++;
                wallNanos = System.nanoTime() - startNanos;
            } while (wallNanos < SLICE_NANOS);
            slices.add(new Slice(
                    wallNanos / calls,
                    (THREADS.getCurrentThreadCpuTime() - cpuBefore) / calls,
                    (THREADS.getCurrentThreadAllocatedBytes() - bytesBefore) / calls));
        }

        double median(ToDoubleFunction<Slice> reading) {
            return Readings.of(slices, reading).median();
        }
    }
}

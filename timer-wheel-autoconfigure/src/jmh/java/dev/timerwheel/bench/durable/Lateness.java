package dev.timerwheel.bench.durable;

import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLongArray;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

/** How late timers fire that are spread evenly over a span, and armed on one instance of two. Subjects run side by side. */
final class Lateness implements AutoCloseable {

    private static final long UNFIRED = Long.MIN_VALUE;
    private static final int WARM_UP_TIMERS = 300;
    private static final Duration LONGEST_WAIT = Duration.ofSeconds(30);

    private final Site site;
    private final Subject.Instance arming;
    private final AtomicLongArray firedMicros;
    private final CountDownLatch unfired;

    private Lateness(Site site, int timers) {
        this.site = site;
        this.firedMicros = new AtomicLongArray(
                LongStream.generate(() -> UNFIRED).limit(timers).toArray());
        this.unfired = new CountDownLatch(timers);
        this.arming = site.start(this::fired);
        site.start(this::fired);
    }

    static void print(String url, List<Subject> subjects, int timers, Duration span) throws InterruptedException {
        List<Lateness> runs = subjects.stream()
                .map(subject -> new Lateness(new Site(url, subject), timers))
                .toList();
        try {
            // Whole milliseconds, which is all that Quartz stores.
            Instant first = Instant.now().plusMillis(8_000 + 4L * timers).truncatedTo(ChronoUnit.MILLIS);
            IntFunction<Instant> due = key -> first.plusMillis(span.toMillis() * key / timers);
            runs.stream()
                    .map(run -> CompletableFuture.runAsync(() -> run.arm(due), task -> new Thread(task).start()))
                    .toList()
                    .forEach(CompletableFuture::join);
            if (Instant.now().isAfter(first)) {
                throw new IllegalStateException(
                        "Arming took past the first due time. The machine is too busy to measure.");
            }
            Instant giveUp = first.plus(span).plus(LONGEST_WAIT);
            for (Lateness run : runs) {
                var unused = run.unfired.await(
                        Duration.between(Instant.now(), giveUp).toMillis(), TimeUnit.MILLISECONDS);
            }
            System.out.printf(
                    Locale.ROOT,
                    "%n| Lateness of %,d timers over %d s | Median, ms | p99, ms | Most, ms | Early | Not fired | Target |%n|---|--:|--:|--:|--:|--:|--:|%n",
                    timers,
                    span.toSeconds());
            runs.forEach(run -> run.printRow(due));
        } finally {
            runs.forEach(Lateness::close);
        }
    }

    private void arm(IntFunction<Instant> due) {
        for (int key = 1; key <= WARM_UP_TIMERS; key++) {
            arming.schedule(-key, Instant.now().plusMillis(key * 5L));
        }
        for (int key = 0; key < firedMicros.length(); key++) {
            arming.schedule(key, due.apply(key));
            // A plan that was made for an empty table would scan it for every timer.
            if (key == 500 || key == 2000) {
                site.analyze();
            }
        }
        site.analyze();
    }

    private void fired(int key) {
        if (key >= 0 && firedMicros.compareAndSet(key, UNFIRED, micros(Instant.now()))) {
            unfired.countDown();
        }
    }

    private void printRow(IntFunction<Instant> due) {
        double[] millis = IntStream.range(0, firedMicros.length())
                .mapToDouble(key -> firedMicros.get(key) == UNFIRED
                        ? Double.POSITIVE_INFINITY
                        : (firedMicros.get(key) - micros(due.apply(key))) / 1000.0)
                .sorted()
                .toArray();
        double median = millis[millis.length / 2];
        double p99 = millis[millis.length * 99 / 100];
        long early = Arrays.stream(millis).filter(late -> late < 0).count();
        System.out.printf(
                Locale.ROOT,
                "| %s | %,.1f | %,.1f | %,.1f | %,d | %,d | %s |%n",
                site.subject.title(),
                median,
                p99,
                millis[millis.length - 1],
                early,
                unfired.getCount(),
                site.subject.verdict("20 and 100, none early", median < 20 && p99 < 100 && early == 0));
    }

    private static long micros(Instant time) {
        return ChronoUnit.MICROS.between(Instant.EPOCH, time);
    }

    @Override
    public void close() {
        site.close();
    }
}

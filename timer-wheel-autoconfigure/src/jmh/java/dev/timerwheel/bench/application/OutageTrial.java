package dev.timerwheel.bench.application;

import java.lang.management.ManagementFactory;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;

/** Puts one subject through several outages, and prints its row. */
final class OutageTrial {

    /** As many as Tomcat has. */
    private static final int BLOCKING_CALLERS = 200;

    private static final int UNRELATED_CALLERS = 10;
    private static final int CALLERS = BLOCKING_CALLERS + UNRELATED_CALLERS;
    private static final int MOST_THREADS = 400;
    private static final int MOST_LATE_MILLIS = 15;
    private static final long SECOND_NANOS = TimeUnit.SECONDS.toNanos(1);

    private final ExecutorService callers = Executors.newFixedThreadPool(CALLERS);
    private final Dependency dependency;
    private final int calls;

    private OutageTrial(Dependency dependency, int calls) {
        this.dependency = dependency;
        this.calls = calls;
    }

    static int calls(boolean smoke) {
        return smoke ? 400 : 10_000;
    }

    public static void main(String[] arguments) {
        Jvm.exitAfter(() -> measure(Dependency.Subject.valueOf(arguments[1]), Scenario.isSmoke(arguments)));
    }

    private static void measure(Dependency.Subject subject, boolean smoke) throws Exception {
        int otherThreads = ManagementFactory.getThreadMXBean().getThreadCount() + CALLERS;
        OutageTrial trial = new OutageTrial(subject.start(CALLERS), calls(smoke));
        Round unusedWarmUp = trial.round();
        List<Round> rounds = new ArrayList<>();
        for (int round = 0; round < (smoke ? 1 : 3); round++) {
            rounds.add(trial.round());
        }
        int threads = ManagementFactory.getThreadMXBean().getPeakThreadCount() - otherThreads;
        Readings p99 = Readings.of(rounds, round -> round.lateMillis().quantile(0.99));
        Markdown.row(
                subject.title,
                Markdown.number(threads, 0),
                Markdown.number(
                        Readings.of(rounds, round -> round.lateMillis().median())
                                .median(),
                        1),
                Markdown.number(p99.median(), 1) + " (" + Markdown.number(p99.quantile(0), 1) + " to "
                        + Markdown.number(p99.quantile(1), 1) + ")",
                Markdown.number(Readings.of(rounds, Round::begunSeconds).median(), 1),
                Markdown.number(Readings.of(rounds, Round::answeredSeconds).median(), 1),
                subject == Dependency.Subject.WHEEL
                        ? Markdown.verdict("under " + MOST_THREADS + " threads", threads < MOST_THREADS) + "; "
                                + Markdown.verdict(
                                        "p99 under " + MOST_LATE_MILLIS + " ms", p99.median() < MOST_LATE_MILLIS)
                        : "");
    }

    /** Futures and streams begin during one second and time out during the next, which is when the blocking calls run. */
    private Round round() throws Exception {
        List<Future<String>> answers = new ArrayList<>();
        long startNanos = System.nanoTime();
        for (int call = 0; call < calls; call++) {
            Pace.until(startNanos + SECOND_NANOS * call / calls);
            answers.add(dependency.future());
            answers.add(dependency.mono().toFuture());
            answers.add(dependency.flux().next().toFuture());
        }
        long begunNanos = System.nanoTime() - startNanos;

        CountDownLatch over = new CountDownLatch(1);
        List<Future<List<Double>>> probes = new ArrayList<>();
        for (int caller = 0; caller < UNRELATED_CALLERS; caller++) {
            long offsetNanos = TimeUnit.MILLISECONDS.toNanos(Dependency.UNRELATED_MILLIS) * caller / UNRELATED_CALLERS;
            probes.add(callers.submit(() -> probe(offsetNanos, over)));
        }
        for (int call = 0; call < calls; call++) {
            answers.add(callers.submit(dependency::blocking));
        }
        for (Future<String> answer : answers) {
            requireFallback(answer.get(1, TimeUnit.MINUTES));
        }
        long answeredNanos = System.nanoTime() - startNanos - SECOND_NANOS;
        over.countDown();

        List<Double> lateMillis = new ArrayList<>();
        for (Future<List<Double>> probe : probes) {
            lateMillis.addAll(probe.get());
        }
        return new Round(Readings.of(lateMillis, late -> late), begunNanos / 1e9, answeredNanos / 1e9);
    }

    private List<Double> probe(long offsetNanos, CountDownLatch over) throws Exception {
        Pace.until(System.nanoTime() + offsetNanos);
        List<Double> lateMillis = new ArrayList<>();
        do {
            long startNanos = System.nanoTime();
            requireFallback(dependency.unrelated());
            double late = (System.nanoTime() - startNanos) / 1e6 - Dependency.UNRELATED_MILLIS;
            // A late probe also stands for those that it kept from starting, or a long stall would count only once.
            do {
                lateMillis.add(late);
                late -= Dependency.UNRELATED_MILLIS;
            } while (late > 0);
        } while (over.getCount() > 0);
        return lateMillis;
    }

    private static void requireFallback(String answer) {
        if (!Dependency.FALLBACK.equals(answer)) {
            throw new IllegalStateException("A call ended with '" + answer + "', and not in its fallback");
        }
    }

    private record Round(Readings lateMillis, double begunSeconds, double answeredSeconds) {}
}

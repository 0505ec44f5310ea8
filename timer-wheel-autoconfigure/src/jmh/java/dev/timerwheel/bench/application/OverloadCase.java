package dev.timerwheel.bench.application;

import java.util.List;
import java.util.Random;
import java.util.function.DoubleUnaryOperator;

/** One workload of {@link Overload}. Times are seconds from the start, and the load is calm until {@link #ONSET}. */
final class OverloadCase {

    static final int SLOTS = 6;
    static final double WORK_SECONDS = 0.2;
    static final double CAPACITY = SLOTS / WORK_SECONDS;
    static final double ONSET = 2;

    private static final double CALM_RATE = 0.6 * CAPACITY;
    private static final double HANGS = 10;

    final String title;
    final Bottleneck bottleneck;
    final List<Figure> figures;

    DoubleUnaryOperator rate = time -> CALM_RATE;
    DoubleUnaryOperator slots = time -> SLOTS;
    Work work = (time, random) -> WORK_SECONDS * (0.9 + 0.2 * random.nextDouble());
    boolean virtual;
    boolean otherRoute;
    int retries;

    /** The load at which the chart shows its first figure, or 0. */
    double charted;

    private OverloadCase(String title, Bottleneck bottleneck, Figure... figures) {
        this.title = title;
        this.bottleneck = bottleneck;
        this.figures = List.of(figures);
    }

    static List<OverloadCase> all() {
        Figure steady = Figure.ofCapacity("", 6, 13, CAPACITY, 90);
        Figure onset = Figure.ofCapacity(", its first 4 s", ONSET, 6, CAPACITY, 0);
        Figure hidden = Figure.ofCapacity("", 6, 13, CAPACITY, 80);
        Figure harmless = new Figure("", Base.LIMIT_ALONE, ONSET, 12, 0, 99);
        OverloadCase retries = new OverloadCase("Pool, 2x, each failure retried twice", Bottleneck.POOL, hidden).at(2);
        retries.retries = 2;
        OverloadCase changes = new OverloadCase(
                        "A semaphore, 3x",
                        Bottleneck.SEMAPHORE,
                        Figure.ofCapacity(", 2 s after it has halved", 9, 14, CAPACITY / 2, 80),
                        Figure.ofCapacity(", 2 s after it has grown to double", 16, 21, CAPACITY * 2, 80))
                .at(3);
        changes.slots = time -> time < 7 ? SLOTS : time < 14 ? SLOTS / 2 : SLOTS * 2;
        OverloadCase falls = new OverloadCase(
                "Requests sent 1 s or more after 2x has fallen to 60%",
                Bottleneck.POOL, new Figure("", Base.SENT, 8, 12, 0, 100));
        falls.rate = time -> time >= ONSET && time < 7 ? 2 * CAPACITY : CALM_RATE;
        OverloadCase other = new OverloadCase(
                        "Another route, beside 2x", Bottleneck.POOL, new Figure("", Base.OTHER_ROUTE, ONSET, 10, 0, 99))
                .at(2);
        other.otherRoute = true;
        return List.of(
                new OverloadCase("No harm: 90% load", Bottleneck.POOL, harmless).chartedAt(0.9),
                new OverloadCase("Threads, 2x", Bottleneck.THREADS, steady).at(2),
                new OverloadCase("Threads, 5x", Bottleneck.THREADS, steady).at(5),
                new OverloadCase("Pool, 1.4x", Bottleneck.POOL, Figure.ofCapacity("", 8, 15, CAPACITY, 90))
                        .chartedAt(1.4),
                new OverloadCase("Pool, 2x", Bottleneck.POOL, steady, onset).chartedAt(2),
                new OverloadCase("Pool, 5x", Bottleneck.POOL, steady, onset).chartedAt(5),
                new OverloadCase("Pool, 2x, virtual threads", Bottleneck.POOL, steady)
                        .at(2)
                        .onVirtualThreads(),
                new OverloadCase("Pool, 5x, virtual threads", Bottleneck.POOL, steady)
                        .at(5)
                        .onVirtualThreads(),
                new OverloadCase(
                                "Another service's queue, 2x",
                                Bottleneck.HIDDEN,
                                Figure.ofCapacity(", after 6 s", 8, 15, CAPACITY, 80),
                                Figure.ofCapacity(", its first 6 s", ONSET, 8, CAPACITY, 0))
                        .at(2),
                new OverloadCase(
                                "Another service's queue, 5x, after 8 s",
                                Bottleneck.HIDDEN,
                                Figure.ofCapacity("", 10, 17, CAPACITY, 80))
                        .at(5),
                retries,
                changes,
                falls,
                other,
                unbounded(
                        "No harm: half the calls hang",
                        harmless,
                        (time, random) -> random.nextBoolean() ? HANGS : 0.05),
                unbounded(
                        "No harm: work needs 70% of its limit",
                        harmless, (time, random) -> 0.65 + 0.1 * random.nextDouble()),
                unbounded(
                        "No harm: so slow that 60% time out",
                        new Figure("", Base.LIMIT_ALONE, ONSET, 14, 0, 90),
                        (time, random) -> Math.exp(0.3 * (0.253 + random.nextGaussian()))),
                unbounded(
                        "No harm: the end of an outage",
                        new Figure("", Base.LIMIT_ALONE, 8, 13, 0, 90),
                        (time, random) -> time < 8 ? HANGS : 0.05));
    }

    double seconds() {
        return figures.stream().mapToDouble(Figure::until).max().orElseThrow();
    }

    private static OverloadCase unbounded(String title, Figure figure, Work later) {
        OverloadCase unbounded = new OverloadCase(title, Bottleneck.NONE, figure);
        unbounded.rate = time -> CAPACITY;
        unbounded.work = (time, random) -> time < ONSET ? 0.05 : later.seconds(time, random);
        return unbounded;
    }

    private OverloadCase at(double load) {
        rate = time -> time < ONSET ? CALM_RATE : load * CAPACITY;
        return this;
    }

    private OverloadCase chartedAt(double load) {
        charted = load * CAPACITY;
        return at(load);
    }

    private OverloadCase onVirtualThreads() {
        virtual = true;
        return this;
    }

    enum Bottleneck {
        NONE,
        THREADS,
        POOL,
        SEMAPHORE,
        /** A queue that goes on serving callers who have left. */
        HIDDEN
    }

    /** What a figure is a share of. */
    enum Base {
        CAPACITY,
        LIMIT_ALONE,
        SENT,
        OTHER_ROUTE
    }

    interface Work {
        double seconds(double time, Random random);
    }

    /** @param target in percent, or 0 */
    record Figure(String suffix, Base base, double from, double until, double capacity, int target) {

        static Figure ofCapacity(String suffix, double from, double until, double capacity, int target) {
            return new Figure(suffix, Base.CAPACITY, from, until, capacity, target);
        }
    }
}

package dev.timerwheel.races;

import static org.assertj.core.api.Assertions.assertThat;
import static org.jetbrains.lincheck.datastructures.ManagedStrategyGuaranteeKt.forClasses;

import dev.timerwheel.TimerTemplate;
import dev.timerwheel.TimerWheel;
import dev.timerwheel.VirtualTime;
import dev.timerwheel.internal.wheel.CascadingWheel;
import dev.timerwheel.internal.wheel.CoarseWheel;
import dev.timerwheel.internal.wheel.Wheel;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicInteger;
import org.jetbrains.lincheck.datastructures.ModelCheckingOptions;
import org.jetbrains.lincheck.datastructures.Operation;

/**
 * One run of a race: a wheel on virtual time, so that the thread that advances it stands for the loop. Lincheck
 * instruments the shipped classes and picks each run's thread switches from a fixed seed.
 */
public final class Race {

    /** How many interleavings of each race to try. */
    private static final int INTERLEAVINGS = Integer.getInteger("timerwheel.races.interleavings", 200);

    private static final String KEPT = "every promise is kept";

    private static final AtomicInteger RUNS = new AtomicInteger();

    // Lincheck makes its subjects by their default constructor.
    private static Runnable explored;

    final VirtualTime time = new VirtualTime();
    final TimerWheel wheel = TimerWheel.builder().loops(1).virtualTime(time).build();
    final TimerTemplate timers = new TimerTemplate(wheel);

    public static void explore(Runnable race) {
        explored = race;
        RUNS.set(0);
        new ModelCheckingOptions()
                .iterations(1)
                .threads(1)
                .actorsPerThread(1)
                .actorsBefore(0)
                .actorsAfter(0)
                .invocationsPerIteration(INTERLEAVINGS)
                .minimizeFailedScenario(false)
                .sequentialSpecification(Expected.class)
                // A wait for the context lock is no livelock.
                .loopIterationsBeforeThreadSwitch(4)
                .loopBound(2_000)
                // Making and scanning the rings would take up most of the switch points, all under one lock.
                .addGuarantee(forClasses(
                                Wheel.class.getName(), CascadingWheel.class.getName(), CoarseWheel.class.getName())
                        .methods("newRings", "nextWorkTick", "earliestBucket", "detachNextSlots", "workAhead", "size")
                        .ignore())
                // Lincheck would visit each of the reserve's million bytes in every run.
                .addGuarantee(forClasses("dev.timerwheel.internal.loop.HeapReserve")
                        .allMethods()
                        .ignore())
                // Otherwise the loop's park may return for no reason, which would hide a lost wake-up.
                .addGuarantee(forClasses("dev.timerwheel.internal.loop.Driver")
                        .methods("parkUntil")
                        .mute$lincheck())
                .check(Actual.class);
        // Lincheck takes a long loop over shared data for a wait. It tries no switch after one, and does not say so.
        assertThat(RUNS).as("interleavings tried").hasValueGreaterThanOrEqualTo(INTERLEAVINGS);
    }

    /** Runs the first on this thread and the second on another, and waits for both. */
    public static void inParallel(Runnable first, Runnable second) {
        FutureTask<Boolean> other = new FutureTask<>(second, true);
        run(first, new Thread(other), other);
    }

    /** Like {@link #inParallel}, on threads that have the same place on the doorstep. */
    @SuppressWarnings("deprecation") // the place goes by this id
    static void inParallelInOnePlace(Runnable first, Runnable second) {
        FutureTask<Boolean> other = new FutureTask<>(second, true);
        long id = Thread.currentThread().getId();
        Thread twin = new Thread(other) {
            @Override
            public long getId() {
                return id;
            }
        };
        run(first, twin, other);
    }

    private static void run(Runnable first, Thread thread, FutureTask<Boolean> other) {
        thread.start();
        first.run();
        try {
            thread.join();
            other.get();
        } catch (Exception e) {
            throw new AssertionError(e);
        }
    }

    /** In place of AssertJ, whose every field access would be one more point at which to switch threads. */
    public static void require(boolean kept, String promise) {
        if (!kept) {
            throw new AssertionError("Broken: " + promise);
        }
    }

    /** The whole race as one operation, which starts its own threads. */
    public static final class Actual {

        private final Runnable race = explored;

        public Actual() {
            RUNS.incrementAndGet();
        }

        @Operation
        public String outcome() {
            race.run();
            return KEPT;
        }
    }

    /** What Lincheck compares each run with. */
    public static final class Expected {
        public String outcome() {
            return KEPT;
        }
    }
}

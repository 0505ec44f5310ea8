package dev.timerwheel.internal.loop;

import dev.timerwheel.internal.wheel.Wheel;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ThreadFactory;
import java.util.function.BooleanSupplier;
import java.util.function.LongConsumer;
import org.jspecify.annotations.Nullable;

/** The event-loop executor: its contexts, its pools and their common life cycle. Thread-safe, and running once built. */
public final class Engine {

    private static final Duration CLOSE_PATIENCE = Duration.ofSeconds(5);
    private static final Duration STOP_PATIENCE = Duration.ofSeconds(1);
    private static final Duration KEEP_ALIVE = Duration.ofSeconds(5);

    final Threads threads;
    public final Places places = new Places();

    final Affinity affinity;

    volatile @Nullable LongConsumer lateness;
    volatile @Nullable Runnable mayBlock;

    private final TimeSource time;
    private final long originNanos;
    private final Clock clock;
    private final boolean manual;
    private final Duration lowresResolution;
    private final WheelContext[] contexts;
    private final List<ElasticPool> pools = new CopyOnWriteArrayList<>();
    private final List<Runnable> closeListeners = new CopyOnWriteArrayList<>();
    private final @Nullable ThreadFactory virtualThreads;
    private final Executor callbackExecutor;
    private final Executor urgentExecutor;

    // Written under this object's monitor.
    private volatile boolean running = true;
    private volatile boolean closed;

    public Engine(EngineSettings settings) {
        HeapReserve.hold();
        this.time = settings.time();
        this.originNanos = time.nanoTime();
        this.threads = new Threads(settings.threadStarter());
        this.clock = time.clock();
        this.manual = settings.manual();
        this.lowresResolution = settings.lowresResolution();
        this.contexts = new WheelContext[settings.loops()];
        Arrays.setAll(contexts, id -> new WheelContext(this, id, settings.maxPendingPerLoop()));
        // On virtual time one context takes every timer, so that timers of one tick fire in the order of their arming.
        this.affinity = new Affinity(manual ? 1 : contexts.length);
        this.virtualThreads = settings.callbackThreadFactory();
        this.callbackExecutor = manual ? Runnable::run : callbackExecutor(settings);
        this.urgentExecutor = manual ? Runnable::run : newPool("timer-wheel-refusal-", settings.callbackThreads());
    }

    private Executor callbackExecutor(EngineSettings settings) {
        Executor given = settings.callbackExecutor();
        return given != null ? given : newWorkerPool("timer-wheel-callback-", settings.callbackThreads());
    }

    /** Like {@link #newPool}, for the application's own work, which gets virtual threads where it has them on. */
    public Executor newWorkerPool(String threadPrefix, int maxThreads) {
        ThreadFactory factory = virtualThreads;
        return factory == null ? newPool(threadPrefix, maxThreads) : task -> threads.start(factory.newThread(task));
    }

    /** Returns a new pool of at most this many threads, which closes with the engine. */
    public Executor newPool(String threadPrefix, int maxThreads) {
        ElasticPool pool = new ElasticPool(
                threads, Threads.named(threadPrefix), maxThreads, KEEP_ALIVE.toNanos(), System::nanoTime);
        pools.add(pool);
        if (closed) {
            pool.close();
        }
        return pool;
    }

    public Route route(boolean coarse, Executor executor) {
        return new Route(this, contexts, coarse, executor);
    }

    public Executor callbackExecutor() {
        return callbackExecutor;
    }

    /** Returns the pool that fails the futures whose callbacks an executor has refused. */
    public Executor urgentExecutor() {
        return urgentExecutor;
    }

    /** Runs a task on the {@link #urgentExecutor}, or on this thread if that is closed or cannot start a thread. */
    public void runUrgently(Runnable task) {
        try {
            urgentExecutor.execute(task);
        } catch (RejectedExecutionException e) {
            task.run();
        }
    }

    /** Returns the time since the engine was built. */
    public long nowNanos() {
        return time.nanoTime() - originNanos;
    }

    /** See {@link TimeSource#inTurn}. */
    public boolean inTurn(BooleanSupplier step) throws InterruptedException {
        return time.inTurn(step);
    }

    /** Returns the exact wall clock. */
    public Clock clock() {
        return clock;
    }

    public long lowresNanoTime() {
        return contexts[affinity.contextIndex()].lowres().nanoTime();
    }

    public Instant lowresInstant() {
        return contexts[affinity.contextIndex()].lowres().systemTime();
    }

    /** Reports how many nanoseconds after its deadline each callback starts, on the callback's thread. */
    public synchronized void onLateness(LongConsumer listener) {
        LongConsumer earlier = lateness;
        lateness = earlier == null ? listener : earlier.andThen(listener);
    }

    /** Sets the one listener that a loop runs before it enters a user's executor or an inline callback. */
    public void onLoopMayBlock(Runnable listener) {
        mayBlock = listener;
    }

    /** Has {@link #close} run a listener, which must be quick, once it has cancelled every timer. */
    public void addCloseListener(Runnable listener) {
        closeListeners.add(listener);
    }

    public void removeCloseListener(Runnable listener) {
        closeListeners.remove(listener);
    }

    public boolean isRunning() {
        return running;
    }

    public boolean isClosed() {
        return closed;
    }

    public boolean isManual() {
        return manual;
    }

    public int loops() {
        return contexts.length;
    }

    public ContextSnapshot snapshot(int context) {
        return contexts[context].snapshot();
    }

    public CountersSnapshot counters(int context) {
        return contexts[context].counters();
    }

    public LoopSnapshot loop(int context) {
        return contexts[context].loop();
    }

    public long pending() {
        return Arrays.stream(contexts)
                .mapToLong(context -> context.counters().pending())
                .sum();
    }

    public synchronized void start() {
        if (closed) {
            throw new IllegalStateException("The timer wheel is closed and cannot be started again");
        }
        if (!running) {
            running = true;
            for (WheelContext context : contexts) {
                context.start(nowTick());
            }
        }
    }

    public void stop() {
        long endNanos = System.nanoTime() + STOP_PATIENCE.toNanos();
        for (Driver driver : endGeneration()) {
            // A driver that is inside a callback exits when that returns, which may be never.
            if (driver.dispatchingSinceTick() == Wheel.NEVER) {
                Threads.join(driver, endNanos);
            }
        }
    }

    public void close() {
        synchronized (this) {
            if (closed) {
                return;
            }
            closed = true;
            endGeneration();
        }
        List<Waiter> waiters = new ArrayList<>();
        for (WheelContext context : contexts) {
            waiters.addAll(context.close());
        }
        pools.forEach(ElasticPool::close);
        waiters.forEach(waiter -> tell(waiter, closedException()));
        closeListeners.forEach(Runnable::run);
        List<Thread> stuck = threads.interruptAndAwait(CLOSE_PATIENCE);
        if (!stuck.isEmpty()) {
            Log.warn("The timer wheel closed while these threads were still busy: "
                    + stuck.stream().map(Thread::getName).sorted().toList());
            pools.forEach(Engine::dropQueued);
        }
    }

    /** For a manual engine: returns how long until {@link #runDue} has work, or {@code Long.MAX_VALUE}. */
    public long nanosUntilDue() {
        long dueNanos = Nanos.ofTick(contexts[0].nextTurnTick());
        return dueNanos == Long.MAX_VALUE ? Long.MAX_VALUE : Math.max(0, dueNanos - nowNanos());
    }

    /** For a manual engine: does on this thread what a loop does when it wakes. Clears the interrupt flag. */
    public void runDue() {
        WheelContext context = contexts[0];
        Batch batch = new Batch(context.callbacks);
        context.callbacks.wakeUps.incrementAndGet();
        // Like a loop, it polls once more after callbacks.
        for (boolean fired = false; fired || nanosUntilDue() == 0; ) {
            context.sweepIfDue(nowTick());
            context.poll(null, nowTick(), batch);
            fired = batch.size() > 0;
            batch.dispatch();
        }
    }

    long nowTick() {
        return Nanos.floorTick(nowNanos());
    }

    Lowres readLowres() {
        long nanoTime = time.nanoTime();
        long dropTick = Nanos.deadlineTick(nanoTime - originNanos, Nanos.of(lowresResolution));
        return new Lowres(nanoTime, clock.instant(), dropTick);
    }

    long ageNanos(Lowres reading, long nowNanos) {
        return Math.max(0, nowNanos - (reading.nanoTime() - originNanos));
    }

    Duration lowresResolution() {
        return lowresResolution;
    }

    static CancellationException closedException() {
        return new CancellationException("The timer wheel was closed");
    }

    static void tell(Waiter waiter, Throwable cause) {
        try {
            waiter.fail(cause);
        } catch (Throwable e) {
            Log.error("Failing a timer's waiter threw", e);
        }
    }

    private synchronized List<Driver> endGeneration() {
        List<Driver> stale = new ArrayList<>();
        if (running) {
            running = false;
            for (WheelContext context : contexts) {
                Driver driver = context.stop();
                if (driver != null) {
                    stale.add(driver);
                }
            }
        }
        return stale;
    }

    private static void dropQueued(ElasticPool pool) {
        for (Runnable task : pool.drain()) {
            if (task instanceof Waiter waiter) {
                tell(waiter, closedException());
            }
        }
    }
}

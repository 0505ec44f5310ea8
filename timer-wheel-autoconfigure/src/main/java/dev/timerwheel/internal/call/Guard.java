package dev.timerwheel.internal.call;

import dev.timerwheel.internal.loop.Engine;
import dev.timerwheel.internal.loop.Route;
import java.time.Duration;
import java.util.Map;
import java.util.WeakHashMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.Semaphore;
import org.jspecify.annotations.Nullable;

/** What the timed calls of one wheel share. Thread-safe. */
public final class Guard {

    // Alarms and interrupts run no code of the user's, so few threads do. Hooks may block. Whatever completes a future
    // or signals a subscriber runs fallbacks and dependent stages, which may block for long.
    private static final int EXPIRY_THREADS = 16;
    private static final int HOOK_THREADS = 256;
    private static final int ANSWER_THREADS = 512;

    private static final int HELPER_THREADS = 512;
    private static final int FORK_THREADS = 512;
    private static final int HELPERS_OF_A_CLIENT = 64;
    private static final int HOOKS_OF_A_NAME = 32;
    private static final int CANCELLATIONS_OF_A_NAME = 16;
    private static final int ANSWERS_OF_A_NAME = 64;

    final Engine engine;
    final Route route;

    /** For timers whose task may block, and must not wait behind the hooks of a name. */
    final Route hookRoute;

    final Duration cleanupGrace;
    final int abandonThreads;
    final Semaphore abandonPermits;
    final Executor abandonPool;
    final HeadStart headStart;

    private final Executor hookPool;
    private final Executor answerPool;
    private final Executor helperPool;
    private final Map<Integer, Executor> forkPools = new ConcurrentHashMap<>();
    private final CallRegistry calls;
    private final CallSite unnamed;

    /** Guarded by this object's monitor. Made on demand, since Lincheck tries no thread switch once it has seen one. */
    private @Nullable WeakHashMap<Object, Quota> helpers;

    private volatile CallerContext callerContext = CallerContext.THREAD_LOCALS;

    public Guard(Engine engine, int abandonThreads, Duration cleanupGrace) {
        this.engine = engine;
        this.route = engine.route(false, pool(engine, "timer-wheel-expiry-", EXPIRY_THREADS));
        this.hookPool = pool(engine, "timer-wheel-expiry-hook-", HOOK_THREADS);
        this.answerPool = pool(engine, "timer-wheel-answer-", ANSWER_THREADS);
        this.headStart = new HeadStart(pool(engine, "timer-wheel-expiry-wait-", 1));
        this.hookRoute = engine.route(false, hookPool);
        this.helperPool = engine.newPool("timer-wheel-helper-", HELPER_THREADS);
        this.cleanupGrace = cleanupGrace;
        this.abandonThreads = abandonThreads;
        this.abandonPermits = new Semaphore(abandonThreads);
        this.abandonPool = engine.newPool("timer-wheel-abandon-", abandonThreads);
        this.calls = new CallRegistry(this::newQuotas);
        this.unnamed = unmetered("unnamed");
    }

    /** Returns the site of calls that have no name and are not counted. */
    public CallSite unnamed() {
        return unnamed;
    }

    /** Returns a site whose calls are counted under this name. */
    public CallSite named(String name) {
        CallStats stats = calls.forName(name);
        return new CallSite(this, route, name, stats, stats.quotas);
    }

    /** Returns a site whose name appears in exceptions only. Keep it: each has a share of the pools. */
    public CallSite unmetered(String name) {
        return new CallSite(this, route, name, null, newQuotas());
    }

    public boolean isClosed() {
        return engine.isClosed();
    }

    public CallRegistry calls() {
        return calls;
    }

    public CallerContext callerContext() {
        return callerContext;
    }

    public void callerContext(CallerContext context) {
        callerContext = context;
    }

    /** Returns the pool on which alarms ring. Nothing that may run the user's code belongs there. */
    public Executor expiryExecutor() {
        return route.executor();
    }

    /** Runs a task on the {@link #expiryExecutor}, or on this thread if that is closed or cannot start a thread. */
    void urgently(Runnable task) {
        try {
            route.executor().execute(task);
        } catch (RejectedExecutionException e) {
            task.run();
        }
    }

    /** Returns one client's share of the helper threads, so that a silent server holds up no other's work. */
    synchronized Quota helpers(Object owner) {
        if (helpers == null) {
            helpers = new WeakHashMap<>();
        }
        return helpers.computeIfAbsent(owner, key -> new Quota(helperPool, HELPERS_OF_A_CLIENT));
    }

    /** Each depth of nested scopes has a pool of its own, so that no fork waits for a thread that its parent holds. */
    Executor forkPool(int depth) {
        return forkPools.computeIfAbsent(
                depth, key -> engine.newWorkerPool("timer-wheel-fork-" + depth + "-", FORK_THREADS));
    }

    private Quotas newQuotas() {
        return new Quotas(
                new Quota(hookPool, HOOKS_OF_A_NAME),
                new Quota(answerPool, CANCELLATIONS_OF_A_NAME),
                new Quota(answerPool, ANSWERS_OF_A_NAME),
                new Hedge.Budget());
    }

    private static Executor pool(Engine engine, String threadPrefix, int threads) {
        return engine.isManual() ? Runnable::run : engine.newPool(threadPrefix, threads);
    }

    /** One name's shares of the pools. Its work is cancelled on time even while its answers wait. */
    record Quotas(Executor hooks, Executor cancellations, Executor answers, Hedge.Budget hedges) {}
}

package dev.timerwheel.internal.guard;

import dev.timerwheel.internal.loop.Engine;
import dev.timerwheel.internal.loop.Route;
import java.time.Duration;
import java.util.concurrent.Executor;
import java.util.concurrent.Semaphore;
import org.jspecify.annotations.Nullable;

/** What the timed calls of one wheel share. Thread-safe. */
public final class Guard {

    final Engine engine;
    final Route route;
    final Timeouts timeouts;
    final int abandonThreads;
    final Semaphore abandonPermits;
    final Executor abandonPool;

    private final CallRegistry calls = new CallRegistry();
    private final CallSite unnamed;

    private volatile CallerContext callerContext = CallerContext.THREAD_LOCALS;

    public Guard(Engine engine, int abandonThreads, Timeouts timeouts) {
        this.engine = engine;
        this.route = engine.route(false, engine.urgentExecutor());
        this.timeouts = timeouts;
        this.abandonThreads = abandonThreads;
        this.abandonPermits = new Semaphore(abandonThreads);
        this.abandonPool = engine.newPool("timer-wheel-abandon-", abandonThreads);
        this.unnamed = unmetered("unnamed");
    }

    /** Returns the site of calls that have no name and are not counted. */
    public CallSite unnamed() {
        return unnamed;
    }

    /** Returns a site whose calls are counted under this name. */
    public CallSite named(String name) {
        return new CallSite(this, name, calls.forName(name));
    }

    /** Returns a site whose name appears in exceptions only. */
    public CallSite unmetered(String name) {
        return new CallSite(this, name, null);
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

    /** Returns the unbounded pool on which expiries are delivered: never a loop, and never behind a callback. */
    public Executor expiryExecutor() {
        return engine.urgentExecutor();
    }

    /** Makes the exception for a call that ran out of time. Its class belongs to the API, a floor above. */
    @FunctionalInterface
    public interface Timeouts {
        RuntimeException create(String name, Duration limit, Duration elapsed, @Nullable Throwable cause);
    }
}

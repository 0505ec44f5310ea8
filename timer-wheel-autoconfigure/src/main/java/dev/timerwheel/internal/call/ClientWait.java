package dev.timerwheel.internal.call;

import dev.timerwheel.WheelTimeoutException;
import dev.timerwheel.internal.loop.Log;
import dev.timerwheel.internal.loop.Nanos;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * The rules that every wait for a client shares, whether or not it blocks a thread: which deadline applies to it, when it
 * is refused, and what stops it. It serves one thread at a time, beside the hook that runs its stops.
 */
public abstract class ClientWait {

    /** What a wait gets that begins when its grace is spent, so that a late rollback need not cost a connection. */
    private static final long LEAST_GRACE_NANOS = TimeUnit.MILLISECONDS.toNanos(250);

    final Guard guard;
    private final String client;

    /** The innermost call, enforced or not. Null once it has ended in time, until the wait is used in another. */
    private @Nullable Call innermost;

    /** The call whose expiry stops the wait: the nearest enforced one, or the clean-up's own. */
    private volatile @Nullable Call limit;

    private @Nullable CleanUp cleanUp;
    private @Nullable Object identity;
    private boolean refusable = true;
    private boolean timing;
    private @Nullable Hook hook;

    // Guarded by this object's monitor.
    private final List<AutoCloseable> stops = new ArrayList<>(0);
    private @Nullable SecondStop secondStop;
    private boolean expired;

    private volatile boolean stopped;

    /** Takes what {@link #caller} will return, which it cannot ask yet. */
    @SuppressWarnings("this-escape") // a new wait has no stop, and so registers no hook
    protected ClientWait(String client, Call innermost, @Nullable Binding caller) {
        this.guard = innermost.site.guard;
        this.client = client;
        attach(innermost, caller);
        startTiming();
    }

    /** Returns the top binding of the thread that the operation is for, if that thread is in a blocking call. */
    protected abstract @Nullable Binding caller();

    /** Returns where that thread waits for the operation, or null if it does not, and so is thrown no timeout. */
    protected abstract @Nullable CodePosition callerPosition();

    /** Called by the hook, once, after the stops. */
    void stopsHaveRun() {}

    /** The wait's call has ended in time. Returns the call whose expiry stops it from now on: that of this thread. */
    protected @Nullable Call nextLimit() {
        attach(CallStack.current(), caller());
        return limit;
    }

    public final Optional<Duration> budget() {
        Call known = limit();
        return known == null ? Optional.empty() : Optional.of(Duration.ofNanos(known.remainingNanos()));
    }

    public final boolean isLimited() {
        return limit() != null;
    }

    public final boolean isReusable() {
        Call known = limit;
        return !stopped && (known == null || !known.isLate()) && innermost != null && innermost == CallStack.current();
    }

    public final boolean isCleanUp() {
        return cleanUp != null;
    }

    public final Duration cleanupGrace() {
        return guard.cleanupGrace;
    }

    public final boolean wasStopped() {
        return stopped;
    }

    public final void mayTakeEffect() {
        Ledger.noteEffect(innermost);
    }

    public final void check() {
        Call known = limit();
        if (known != null
                && refusable
                && (stopped
                        || known.expireIfDue()
                        || (cleanUp != null && cleanUp.isRetry(client, identity, callerPosition())))) {
            throw timeout(null);
        }
    }

    public final void check(Throwable failure) {
        Call known = limit();
        if (known != null && refusable && known.expireIfDue()) {
            // The caller may have been woken before the hook's turn came, and closing the wait would withdraw it.
            if (hook != null) {
                hook.runHere();
            }
            throw timeout(failure);
        }
    }

    protected final void identify(@Nullable Object operation) {
        identity = operation;
    }

    /** The stops then count from the call's own deadline, so that a statement and its rollback share one grace. */
    final void makeUnrefusable() {
        refusable = false;
        attach(innermost, caller());
    }

    final boolean isRefusable() {
        return refusable;
    }

    protected final void addStop(AutoCloseable stop) {
        boolean missed;
        synchronized (this) {
            stops.add(Objects.requireNonNull(stop, "stop"));
            missed = expired;
        }
        if (missed) {
            run(stop);
        }
        listen();
    }

    final void setSecondStop(Duration grace, AutoCloseable stop) {
        SecondStop second = new SecondStop(Nanos.of(grace), Objects.requireNonNull(stop, "stop"));
        boolean missed;
        synchronized (this) {
            if (secondStop != null) {
                throw new IllegalStateException("The wait for '" + client + "' has a stop after a grace already");
            }
            secondStop = second;
            missed = expired;
        }
        if (missed) {
            arm(second);
        }
        listen();
    }

    /** Returns the call whose expiry stops the wait now, or null if none does. */
    protected final @Nullable Call limit() {
        Call known = limit;
        Call owner = known != null ? known : innermost;
        return owner == null || owner.hasEndedInTime() ? nextLimit() : known;
    }

    /** Has the deadline mark this wait as stopped, even if it has no stop. */
    final void listen() {
        Call known = limit;
        if (hook == null && known != null) {
            hook = known.onExpiry(this::expire);
        }
    }

    /** Returns the exception for this wait, from which on its thread's operations are clean-up. */
    public final WheelTimeoutException timeout(@Nullable Throwable cause) {
        stopped = true;
        CodePosition position = callerPosition();
        CleanUp begun = position == null ? null : CleanUp.begin(caller());
        if (position != null && begun != null) {
            begun.noteThrown(position);
            begun.noteStopped(client, identity);
        }
        Call known = Objects.requireNonNull(innermost);
        return Objects.requireNonNullElse(known.enforcing(), known).timeout(cause);
    }

    final void startTiming() {
        if (!timing && innermost != null) {
            timing = true;
            Ledger.changeWaits(innermost, client, 1);
        }
    }

    public final void stopTiming() {
        if (timing && innermost != null) {
            timing = false;
            Ledger.changeWaits(innermost, client, -1);
        }
    }

    /** Ends the wait. An event loop must not wait for a stop that is running. */
    protected final void close(boolean awaitStops) {
        // First, since the second stop may be what frees a first one that hangs.
        if (hook != null) {
            hook.close(awaitStops);
        }
        SecondStop second;
        synchronized (this) {
            second = secondStop;
        }
        if (second != null) {
            second.withdraw();
        }
        stopTiming();
    }

    private void attach(@Nullable Call call, @Nullable Binding caller) {
        boolean wasTiming = timing && call != innermost;
        if (wasTiming) {
            stopTiming();
        }
        innermost = call;
        Call enforcing = call == null ? null : call.enforcing();
        cleanUp = enforcing != null && enforcing.isLate() ? CleanUp.of(caller) : null;
        Call next = cleanUp != null && refusable ? cleanUp.call : enforcing;
        if (next != limit) {
            boolean listened = hook != null;
            if (hook != null) {
                hook.close(false);
                hook = null;
            }
            limit = next;
            if (listened || hasStops()) {
                listen();
            }
        }
        if (wasTiming) {
            startTiming();
        }
    }

    private synchronized boolean hasStops() {
        return !stops.isEmpty() || secondStop != null;
    }

    private void expire() {
        List<AutoCloseable> first;
        SecondStop second;
        synchronized (this) {
            expired = true;
            stopped = true;
            first = List.copyOf(stops);
            second = secondStop;
        }
        if (second != null) {
            arm(second);
        }
        first.forEach(ClientWait::run);
        stopsHaveRun();
    }

    private void arm(SecondStop second) {
        Call known = Objects.requireNonNull(limit);
        long overdueNanos = Math.max(0, known.nowNanos() - known.deadlineNanos());
        long leastNanos = Math.min(second.graceNanos, LEAST_GRACE_NANOS);
        second.arm(guard.hookRoute, Math.max(second.graceNanos - overdueNanos, leastNanos));
    }

    static void run(AutoCloseable stop) {
        try {
            stop.close();
        } catch (Throwable e) {
            Log.error("Stopping a client's work at its deadline failed", e);
        }
    }
}

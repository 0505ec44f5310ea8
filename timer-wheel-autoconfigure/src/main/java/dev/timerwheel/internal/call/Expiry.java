package dev.timerwheel.internal.call;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/**
 * What happens when one call's deadline passes, in this order: it counts as overrunning, its hooks start, its listener
 * is told, and its thread is interrupted. No step waits for another. Thread-safe.
 */
final class Expiry {

    private static final int MOST_LISTED_HOOKS = 32;

    /** Set if it was a stream's idle limit that expired. */
    volatile @Nullable Idle idle;

    volatile @Nullable Answer answer;

    private final Call call;

    // Guarded by this object's monitor.
    private Collection<Hook> hooks = new ArrayList<>(2);
    private final List<AutoCloseable> leaks = new ArrayList<>(0);
    private @Nullable Set<Call> nested;
    private @Nullable Listener listener;
    private @Nullable Executor context;
    private @Nullable Throwable dropped;
    private CallStats.@Nullable OverrunKey overrun;
    private boolean delivered;
    private boolean mayInterrupt; // a wheel that is stopped interrupts nobody
    private boolean hooksHadTheirTurn;
    private boolean interrupted;

    Expiry(Call call) {
        this.call = call;
    }

    synchronized void add(Hook hook) {
        // A batch has a hook for each record in flight, and a list would be searched for each answer.
        if (hooks instanceof List && hooks.size() == MOST_LISTED_HOOKS) {
            hooks = new LinkedHashSet<>(hooks);
        }
        hooks.add(hook);
    }

    synchronized void remove(Hook hook) {
        hooks.remove(hook);
    }

    /** Has {@code reclaim} closed when the work is over, if it has timed out. Run the result to withdraw it. */
    synchronized Runnable addLeak(AutoCloseable reclaim) {
        leaks.add(reclaim);
        return () -> {
            synchronized (this) {
                leaks.remove(reclaim);
            }
        };
    }

    synchronized void addNested(Call inside) {
        if (nested == null) {
            nested = new LinkedHashSet<>(4);
        }
        nested.add(inside);
    }

    synchronized void removeNested(Call inside) {
        if (nested != null) {
            nested.remove(inside);
        }
    }

    synchronized List<Call> nested() {
        return nested == null ? List.of() : List.copyOf(nested);
    }

    synchronized @Nullable Executor context() {
        return context;
    }

    void listen(@Nullable Executor callerContext, Listener newListener) {
        synchronized (this) {
            context = callerContext;
            listener = newListener;
        }
        tellListener();
    }

    void dropped(Throwable cause) {
        synchronized (this) {
            dropped = cause;
        }
        tellListener();
    }

    /** Called once, by whoever made the call late. */
    void deliver() {
        CallStats stats = call.wasCancelled() ? null : call.site.stats;
        if (stats != null) {
            stats.deadlinePassed(call);
        }
        if (!call.isEnforced()) {
            return;
        }
        synchronized (this) {
            if (stats != null && !call.is(CallState.RELEASED)) {
                overrun = stats.beginOverrun(call);
            }
        }
        if (call.isSealed()) {
            return;
        }
        Guard guard = call.site.guard;
        List<Hook> started = hooks();
        started.forEach(Hook::start);
        synchronized (this) {
            delivered = true;
            mayInterrupt |= guard.engine.isRunning();
        }
        tellListener();
        if (call.binding != null) {
            guard.headStart.after(Hook.allOver(started), () -> {
                synchronized (this) {
                    hooksHadTheirTurn = true;
                }
                interruptIfDue();
            });
        }
    }

    void alarmRang() {
        synchronized (this) {
            mayInterrupt |= !call.site.guard.engine.isClosed();
        }
        interruptIfDue();
    }

    /** Interrupts the call's thread, once, if it is time. Otherwise has the alarm ring when it will be. */
    void interruptIfDue() {
        Binding binding = call.binding;
        long dueNanos = call.interruptNanos();
        synchronized (this) {
            if (binding == null || interrupted || !hooksHadTheirTurn || !mayInterrupt || dueNanos == Call.NEVER) {
                return;
            }
            long nowNanos = call.nowNanos();
            if (nowNanos < dueNanos) {
                Alarm alarm = call.alarm;
                if (alarm != null) {
                    alarm.ringAgain(nowNanos, dueNanos);
                }
                return;
            }
            interrupted = true;
        }
        call.site.guard.urgently(binding::interrupt);
    }

    /** For work that starts too late, on its own thread: it must find the flag set, and get no second interrupt. */
    void interruptHere() {
        synchronized (this) {
            interrupted = true;
        }
        Objects.requireNonNull(call.binding).interrupt();
    }

    /** The work is over. */
    void released(boolean awaitHooks) {
        synchronized (this) {
            CallStats stats = call.site.stats;
            if (stats != null && overrun != null) {
                stats.endOverrun(overrun);
                overrun = null;
            }
            if (call.isFinished()) {
                // A call that began inside this one may keep it for long, and must not keep its result.
                listener = null;
                answer = null;
            }
        }
        boolean timedOut = call.isEnforced() && call.is(CallState.DEADLINE_WON);
        closeHooks(timedOut, awaitHooks);
        if (timedOut) {
            takeLeaks().forEach(ClientWait::run);
        }
    }

    /** Closes the call's own hooks. After a timeout they run first, since they may guard work on other threads. */
    void closeHooks(boolean timedOut, boolean await) {
        List<Hook> all = hooks();
        if (timedOut) {
            all.forEach(Hook::start);
        }
        for (Hook hook : all) {
            if (hook.belongsTo(call)) {
                hook.close(await);
            }
        }
    }

    private void tellListener() {
        Listener told;
        Throwable cause;
        synchronized (this) {
            boolean lost = delivered && call.is(CallState.DEADLINE_WON);
            cause = lost ? null : dropped;
            told = lost || cause != null ? listener : null;
            if (told == null) {
                return;
            }
            listener = null;
        }
        if (cause == null) {
            told.expired();
        } else {
            told.dropped(cause);
        }
    }

    private synchronized List<AutoCloseable> takeLeaks() {
        List<AutoCloseable> taken = List.copyOf(leaks);
        leaks.clear();
        return taken;
    }

    private synchronized List<Hook> hooks() {
        return hooks.isEmpty() ? List.of() : List.copyOf(hooks);
    }

    /** Hears that a call cannot wait for its work any longer. It runs beside interrupts, and so must not block. */
    interface Listener {

        /** The deadline has won. */
        void expired();

        /** The alarm will never ring: the wheel has closed, or the executor that it rings on has refused. */
        void dropped(Throwable cause);
    }

    record Idle(Duration limit, Duration gap) {}
}

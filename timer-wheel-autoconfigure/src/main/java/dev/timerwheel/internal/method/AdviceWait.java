package dev.timerwheel.internal.method;

import dev.timerwheel.TimeoutMode;
import dev.timerwheel.TimerWheel;
import dev.timerwheel.internal.WheelInternals;
import dev.timerwheel.internal.call.BlockingCall;
import dev.timerwheel.internal.call.Call;
import dev.timerwheel.internal.call.CallStack;
import dev.timerwheel.internal.call.Policy;
import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.RejectedExecutionException;
import java.util.function.Supplier;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.ProxyMethodInvocation;

/**
 * One call's wait in advice outside the method's clock, such as a bulkhead. The wait is not counted as a timed call, since
 * it may end in a cache hit. If it outlasts a limit, it is counted as a call that timed out. Otherwise the method's clock
 * starts with that much of the limit gone.
 */
final class AdviceWait {

    private static final String ATTRIBUTE = AdviceWait.class.getName();

    /** The wait that has just ended on this thread. The first clock takes it, so a retry has a fresh limit. */
    private static final ThreadLocal<@Nullable AdviceWait> ENDED = new ThreadLocal<>();

    private final WheelInternals wheel;
    private final @Nullable TimedMethod timed;
    private final @Nullable Policy policy;
    private final @Nullable Call outer;
    private final Thread thread = Thread.currentThread();
    private final long startNanos;

    private @Nullable BlockingCall watch; // owned by the thread
    private volatile boolean admitted; // a cache may load on another thread

    private AdviceWait(WheelInternals wheel, @Nullable TimedMethod timed) {
        this.wheel = wheel;
        this.timed = timed;
        Call current = CallStack.current();
        this.outer = current == null ? null : current.enforcing();
        this.policy = timed == null ? null : timed.policy();
        this.startNanos = timed == null ? 0 : wheel.nowNanos() - takeNanos(timed);
    }

    /**
     * Returns the piece that stands directly before the advice that waits.
     *
     * @param timed null if only a limit around the call can end the wait
     */
    static MethodInterceptor around(Supplier<TimerWheel> wheel, @Nullable TimedMethod timed, Waiter waiter) {
        if (timed != null) {
            timed.expectWaits();
        }
        return invocation -> {
            AdviceWait wait = new AdviceWait(WheelInternals.of(wheel.get()), timed);
            ((ProxyMethodInvocation) invocation).setUserAttribute(ATTRIBUTE, wait);
            try {
                return waiter.proceed(wait, invocation);
            } catch (Throwable failure) {
                if (wait.unwatch() && !wait.admitted) {
                    wait.throwIfSpent(failure);
                }
                throw failure;
            } finally {
                wait.unwatch();
            }
        };
    }

    /** The piece that stands directly after that advice: it ends the wait, and goes on to the method. */
    static @Nullable Object admit(MethodInvocation invocation) throws Throwable {
        AdviceWait wait =
                (AdviceWait) Objects.requireNonNull(((ProxyMethodInvocation) invocation).getUserAttribute(ATTRIBUTE));
        wait.admitted = true;
        wait.unwatch();
        if (wait.timed == null) {
            return invocation.proceed();
        }
        if (wait.hasOwnLimit()) {
            wait.throwIfSpent(null);
        }
        ENDED.set(wait);
        try {
            return invocation.proceed();
        } finally {
            ENDED.remove();
        }
    }

    /** Returns how long this thread has just waited to call the method, and forgets that. */
    static long takeNanos(TimedMethod timed) {
        AdviceWait wait = ENDED.get();
        if (wait == null || wait.timed != timed) {
            return 0;
        }
        ENDED.remove();
        return wait.waitedNanos();
    }

    boolean isLimited() {
        return hasOwnLimit() || outer != null;
    }

    boolean hasOwnLimit() {
        return ownLimit() != null;
    }

    /** For a wait in unknown code: it is interrupted at the method's own limit, unless the method is cooperative. */
    void watchInOwnMode() {
        if (policy != null && hasOwnLimit()) {
            watch(policy.mode() == TimeoutMode.COOPERATIVE ? TimeoutMode.COOPERATIVE : TimeoutMode.INTERRUPT);
        }
    }

    /** Gives the thread a deadline, the tightest limit, until it is admitted or {@link #unwatch} is called. */
    void watch(TimeoutMode mode) {
        throwIfSpent(null);
        Duration left = Duration.ofNanos(outer == null ? Long.MAX_VALUE : outer.remainingNanos());
        Duration own = ownLimit();
        if (own != null && own.minusNanos(waitedNanos()).compareTo(left) < 0) {
            left = own.minusNanos(waitedNanos());
        }
        try {
            watch = wheel.guard().unnamed().startHere(Policy.of(left, mode), 0);
        } catch (RejectedExecutionException full) {
            // The clock will refuse the call for that, and count it. A cache hit needs no timer.
        } catch (RuntimeException spentMeanwhile) {
            throwIfSpent(null);
        }
    }

    /** Ends the watch, and takes back its interrupt. Returns whether there was one. */
    boolean unwatch() {
        BlockingCall running = Thread.currentThread() == thread ? watch : null;
        if (running != null) {
            watch = null;
            running.leave();
        }
        return running != null;
    }

    /** Counts the call and throws its timeout if the wait has used up a limit. */
    private void throwIfSpent(@Nullable Throwable cause) {
        if (!isSpent()) {
            return;
        }
        if (timed != null && policy != null && hasOwnLimit()) {
            // Starting a call whose time is up throws the timeout that the fallback knows as its own.
            timed.site().start(policy, outer, waitedNanos());
        }
        throw Objects.requireNonNull(outer).timeout(cause);
    }

    boolean isSpent() {
        Duration own = ownLimit();
        return (outer != null && outer.expireIfDue())
                || (own != null && own.compareTo(Duration.ofNanos(waitedNanos())) <= 0);
    }

    boolean hasOuterTimeLeft() {
        return outer != null && outer.remainingNanos() > 0;
    }

    private @Nullable Duration ownLimit() {
        return policy != null && policy.isEnforced() ? policy.limit() : null;
    }

    private long waitedNanos() {
        return wheel.nowNanos() - startNanos;
    }

    /** Proceeds into the advice that waits. */
    interface Waiter {
        @Nullable
        Object proceed(AdviceWait wait, MethodInvocation invocation) throws Throwable;
    }
}

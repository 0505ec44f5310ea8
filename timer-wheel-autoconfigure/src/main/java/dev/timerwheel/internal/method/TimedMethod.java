package dev.timerwheel.internal.method;

import dev.timerwheel.TimerWheel;
import dev.timerwheel.WheelTimeoutException;
import dev.timerwheel.internal.call.ApiMembers;
import dev.timerwheel.internal.call.BlockingCall;
import dev.timerwheel.internal.call.CallSite;
import dev.timerwheel.internal.call.Policy;
import dev.timerwheel.internal.call.Provenance;
import dev.timerwheel.internal.context.SpringCallerContext;
import dev.timerwheel.internal.tx.Participation;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletionException;
import java.util.function.Supplier;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;

/**
 * An annotated method with all that its calls need, worked out once. Thread-safe. Each kind of return type has a
 * subclass with three pieces of advice, which {@link AdviceChain} places:
 *
 * <pre>
 * answer  &gt;  retries, caches and their waits  &gt;  time  &gt;  transaction  &gt;  settle  &gt;  the method
 * </pre>
 */
abstract class TimedMethod {

    /** What spring-retry, and Reactor under Framework 7's {@code @Retryable}, wrap the last attempt's failure in. */
    private static final Set<String> RETRIES_EXHAUSTED = Set.of(
            "org.springframework.retry.ExhaustedRetryException", "reactor.core.Exceptions$RetryExhaustedException");

    final AnnotatedMethod annotated;
    final MethodLimit limits;
    final @Nullable Fallback fallback;

    /** Set when a bean gets its proxy. */
    volatile Participation participation = Participation.NONE;

    private volatile boolean mayWait;

    TimedMethod(AnnotatedMethod annotated, MethodLimit limits) {
        this.annotated = annotated;
        this.limits = limits;
        this.fallback = Fallback.of(annotated);
    }

    static TimedMethod of(AnnotatedMethod method, MethodLimit limits, Supplier<TimerWheel> wheel) {
        Shape shape = Shape.of(method);
        // What cannot be bounded has no limit, and is only counted.
        return switch (shape.missingLibraries().isEmpty() ? shape : Shape.UNBOUNDED) {
            case BLOCKING, UNBOUNDED -> new BlockingMethod(method, limits);
            case STAGE, FUTURE -> new FutureMethod(method, limits);
            case MONO, FLUX, FLOW, SUSPEND, SUSPEND_FLOW -> new PublisherMethod(method, limits, wheel, shape);
        };
    }

    /** The clock: starts the timed call, and ends and counts it. Each attempt of a retry passes through it anew. */
    abstract @Nullable Object time(MethodInvocation invocation) throws Throwable;

    /** Decides between result and timeout inside the transaction, so that a timeout rolls back and a commit is safe. */
    abstract @Nullable Object settle(MethodInvocation invocation) throws Throwable;

    /** Gives the caller the fallback's answer, outside all other advice, so that it is neither retried nor cached. */
    abstract @Nullable Object answer(MethodInvocation invocation, MethodSecurity security) throws Throwable;

    boolean needsAnswer() {
        return fallback != null;
    }

    /** Returns the policy for a call that starts now. */
    final Policy policy() {
        return limits.declared.policy();
    }

    /** Notes that advice outside the clock may make a call wait. Other methods skip the thread-local. */
    final void expectWaits() {
        mayWait = true;
    }

    /** Returns how much of its limit the call that starts now has spent in an {@link AdviceWait}. */
    final long waitedNanos() {
        return mayWait ? AdviceWait.takeNanos(this) : 0;
    }

    final CallSite site() {
        return limits.declared.site();
    }

    final SpringCallerContext callerContext() {
        return site().guard().callerContext() instanceof SpringCallerContext spring
                ? spring
                : SpringCallerContext.PLAIN;
    }

    final boolean limitsCommit() {
        return callerContext().limitsCommit;
    }

    final @Nullable Object callFallback(
            MethodInvocation invocation, MethodSecurity security, WheelTimeoutException timeout) throws Throwable {
        return security.check(
                invocation, checked -> Objects.requireNonNull(fallback).invoke(checked, timeout));
    }

    /** Proceeds, and settles the call if the method throws. */
    final @Nullable Object proceedOrSettle(MethodInvocation invocation, BlockingCall running) throws Throwable {
        try {
            return invocation.proceed();
        } catch (Throwable failure) {
            running.settle(failure, limitsCommit());
            throw failure;
        }
    }

    /** Like {@link #ownTimeout}, but null if the call has doomed its caller's transaction: no answer can help. */
    final @Nullable WheelTimeoutException answerable(@Nullable Throwable failure) {
        WheelTimeoutException timeout = ownTimeout(failure);
        Provenance provenance = ApiMembers.provenanceOf(timeout);
        return provenance == null || provenance.hasDoomedTransaction() ? null : timeout;
    }

    /** A refusal arrives on the caller's thread, perhaps an event loop, which a future's or a stream's fallback must leave. */
    final @Nullable WheelTimeoutException ownRefusal(@Nullable Throwable failure) {
        WheelTimeoutException timeout = ownTimeout(failure);
        return timeout != null && timeout.wasRefused() ? timeout : null;
    }

    /** Returns the timeout of this method's own limit that {@code failure} stands for, or null if it is another's. */
    final @Nullable WheelTimeoutException ownTimeout(@Nullable Throwable failure) {
        if (failure instanceof CompletionException
                || (failure != null
                        && RETRIES_EXHAUSTED.contains(failure.getClass().getName()))) {
            return ownTimeout(failure.getCause());
        }
        return failure instanceof WheelTimeoutException timeout && site().ownTimeout(timeout) ? timeout : null;
    }
}

package dev.timerwheel.aspect;

import dev.timerwheel.TimeoutMode;
import dev.timerwheel.TimerTemplate;
import dev.timerwheel.TimerWheel;
import dev.timerwheel.WheelInternals;
import dev.timerwheel.WheelTimeoutException;
import dev.timerwheel.internal.guard.CallSite;
import dev.timerwheel.internal.guard.CallStats;
import dev.timerwheel.internal.guard.Outcome;
import dev.timerwheel.internal.guard.Scope;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.WeakHashMap;
import java.util.concurrent.CompletionException;
import java.util.concurrent.Executor;
import java.util.function.Supplier;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;

/**
 * An annotated method with all that its calls need, worked out once. Thread-safe. Each kind of return type has a
 * subclass with three pieces of advice, which {@link AdviceChain} places:
 *
 * <pre>
 * answer  &gt;  retries, circuit breakers, caches  &gt;  time  &gt;  transaction  &gt;  settle  &gt;  the method
 * </pre>
 */
abstract class TimedMethod {

    final AnnotatedMethod annotated;
    final Limits limits;
    final @Nullable Fallback fallback;

    private final Supplier<TimerWheel> wheel;

    /** How {@link #answer} knows the timeouts of {@link #time}. Weak, because a retry between them drops some. */
    private final Set<Throwable> ownTimeouts =
            Collections.synchronizedSet(Collections.newSetFromMap(new WeakHashMap<>()));

    // Found on first use, since the wheel may itself depend on the bean.
    private volatile @Nullable CallSite site;
    private volatile @Nullable TimerTemplate expiryTimers;

    TimedMethod(AnnotatedMethod annotated, Limits limits, Supplier<TimerWheel> wheel) {
        this.annotated = annotated;
        this.limits = limits;
        this.fallback = Fallback.of(annotated);
        this.wheel = wheel;
    }

    /** @throws InvalidTimeoutException if the method cannot be bounded as its annotation asks */
    static TimedMethod of(AnnotatedMethod method, Limits limits, Supplier<TimerWheel> wheel) {
        method.requireInterceptable();
        Shape shape = Shape.of(method);
        if (limits.idle() != null && !shape.isStream()) {
            throw method.mistake(
                    "sets 'idle', but the method returns no stream",
                    "Remove 'idle' and use 'value', or return a Flux or a Flow.");
        }
        List<String> missing = shape.missingLibraries();
        if (limits.total() == null && limits.idle() == null && (shape == Shape.UNBOUNDED || !missing.isEmpty())) {
            return new BlockingMethod(method, limits, wheel);
        }
        if (!missing.isEmpty()) {
            throw method.mistake(
                    "needs a library that is not on the classpath", "Add " + String.join(" and ", missing) + ".");
        }
        TimedMethod timed = switch (shape) {
            case BLOCKING -> new BlockingMethod(method, limits, wheel);
            case STAGE, FUTURE -> new FutureMethod(method, limits, wheel);
            case MONO, FLUX, FLOW, SUSPEND, SUSPEND_FLOW -> new PublisherMethod(method, limits, wheel, shape);
            case UNBOUNDED -> throw unbounded(method);
        };
        if (limits.mode() == TimeoutMode.ABANDON && shape != Shape.BLOCKING) {
            throw method.mistake(
                    "has " + limits.describedMode() + ", which is for blocking methods only",
                    "Use INTERRUPT: a future, a stream or a coroutine is cancelled at its limit in that mode.");
        }
        if (limits.mode() == TimeoutMode.ABANDON && Transactions.isAnnotated(method)) {
            throw timed.abandonsTransaction();
        }
        return timed;
    }

    static InvalidTimeoutException unbounded(AnnotatedMethod method) {
        return method.mistake(
                "cannot bound the return type "
                        + Shape.resultOf(method.method(), method.owner())
                        + ", whose work goes on after the method has returned",
                "Return a finished value, a CompletableFuture, a CompletionStage, a Mono, a Flux or a Flow.");
    }

    /** Starts the clock, and ends and counts the call. Each attempt of a retry passes through it anew. */
    abstract @Nullable Object time(MethodInvocation invocation) throws Throwable;

    /** Decides between result and timeout inside the transaction, so that a timeout rolls back and a commit is safe. */
    abstract @Nullable Object settle(MethodInvocation invocation) throws Throwable;

    /**
     * Gives the caller the fallback's answer, which so is neither retried, cached nor committed.
     *
     * @param joins whether the method takes part in its caller's transaction, if there is one
     */
    abstract @Nullable Object answer(MethodInvocation invocation, boolean joins) throws Throwable;

    boolean needsAnswer() {
        return fallback != null;
    }

    final InvalidTimeoutException abandonsTransaction() {
        return annotated.mistake(
                "has " + limits.describedMode()
                        + ", but the method is @Transactional: it could commit after its caller had left",
                "Use INTERRUPT or COOPERATIVE, or move the code that cannot be stopped out of the transaction.");
    }

    /** Lists the limit in the endpoint. */
    final void declare() {
        CallStats stats = Objects.requireNonNull(site().stats());
        stats.declare(new CallStats.Setting(
                limits.total(), limits.origin(), limits.mode().name()));
    }

    final CallSite site() {
        CallSite known = site;
        if (known == null) {
            known = WheelInternals.of(wheel()).guard().named(limits.name());
            site = known;
        }
        return known;
    }

    final TimerWheel wheel() {
        return wheel.get();
    }

    final Executor expiryExecutor() {
        return WheelInternals.of(wheel()).guard().expiryExecutor();
    }

    /** Returns timers whose callbacks run on the {@link #expiryExecutor}. */
    final TimerTemplate expiryTimers() {
        TimerTemplate known = expiryTimers;
        if (known == null) {
            known = new TimerTemplate(wheel()).withExecutor(expiryExecutor());
            expiryTimers = known;
        }
        return known;
    }

    final long nowNanos() {
        return WheelInternals.of(wheel()).nowNanos();
    }

    final boolean interrupts() {
        return limits.mode() == TimeoutMode.INTERRUPT;
    }

    /** Proceeds, and settles the scope if the method throws. */
    static @Nullable Object proceedOrSettle(MethodInvocation invocation, Scope scope) throws Throwable {
        try {
            return invocation.proceed();
        } catch (Throwable failure) {
            scope.settle(failure);
            throw failure;
        }
    }

    /** Proceeds with a call that has no scope, and counts it if the method throws. */
    final @Nullable Object proceedOrCount(MethodInvocation invocation, long startNanos) throws Throwable {
        try {
            return invocation.proceed();
        } catch (Throwable failure) {
            site().record(Outcome.ERROR, nowNanos() - startNanos);
            throw failure;
        }
    }

    /** Notes that this method's own limit, and no other, is behind the exception. */
    final void own(Throwable timeout) {
        if (needsAnswer()) {
            ownTimeouts.add(timeout);
        }
    }

    /** Keeps one call of this method from taking the timeout of another, as in a recursion, for its own. */
    final void disown(@Nullable Throwable failure) {
        WheelTimeoutException timeout = ownTimeout(failure);
        if (timeout != null) {
            ownTimeouts.remove(timeout);
        }
    }

    /** Returns the timeout of this method's own limit that {@code failure} stands for, or null if it is another's. */
    final @Nullable WheelTimeoutException ownTimeout(@Nullable Throwable failure) {
        // spring-retry wraps the last failure if the bean has @Recover methods and none of them fits.
        if (failure instanceof CompletionException
                || (failure != null
                        && failure.getClass().getName().equals("org.springframework.retry.ExhaustedRetryException"))) {
            return ownTimeout(failure.getCause());
        }
        return failure instanceof WheelTimeoutException timeout && ownTimeouts.contains(timeout) ? timeout : null;
    }
}

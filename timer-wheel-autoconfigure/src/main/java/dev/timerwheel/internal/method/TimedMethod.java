package dev.timerwheel.internal.method;

import dev.timerwheel.TimeoutMode;
import dev.timerwheel.TimerTemplate;
import dev.timerwheel.TimerWheel;
import dev.timerwheel.WheelTimeoutException;
import dev.timerwheel.internal.WheelInternals;
import dev.timerwheel.internal.call.BlockingCall;
import dev.timerwheel.internal.call.CallSite;
import dev.timerwheel.internal.call.Policy;
import dev.timerwheel.internal.context.SpringCallerContext;
import dev.timerwheel.internal.tx.Transactions;
import java.util.List;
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
    final Limits limits;
    final @Nullable Fallback fallback;

    // What AdviceChain found around the method, for judging a limit or a mode that it gets later.
    volatile boolean underAsync;
    volatile boolean underTransaction;

    private final Supplier<TimerWheel> wheel;

    private volatile Policy declared;
    private volatile boolean mayWait;

    // Found on first use, since the wheel may itself depend on the bean.
    private volatile @Nullable CallSite site;
    private volatile @Nullable TimerTemplate expiryTimers;

    TimedMethod(AnnotatedMethod annotated, Limits limits, Supplier<TimerWheel> wheel) {
        this.annotated = annotated;
        this.limits = limits;
        this.declared = limits.policy();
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
        if (limits.mode() == TimeoutMode.ABANDON && Transactions.isAnnotated(method.method(), method.owner())) {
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
        Objects.requireNonNull(site().stats()).declare(declared);
    }

    /** Replaces what the annotation and the properties said at start-up, for the calls that start from now on. */
    final void declare(Policy policy) {
        declared = policy;
        declare();
    }

    /** Returns the policy for a call that starts now. */
    final Policy policy() {
        return site().policy(declared);
    }

    /** Notes that advice outside the clock may make a call wait. Other methods are spared the look. */
    final void expectWaits() {
        mayWait = true;
    }

    /** Returns how much of its limit the call that starts now has spent in a {@link AdviceWait}. */
    final long waitedNanos() {
        return mayWait ? AdviceWait.takeNanos(this) : 0;
    }

    final CallSite site() {
        CallSite known = site;
        return known != null ? known : findSite();
    }

    final SpringCallerContext callerContext() {
        return site().guard().callerContext() instanceof SpringCallerContext spring
                ? spring
                : SpringCallerContext.PLAIN;
    }

    final boolean limitsCommit() {
        return callerContext().limitsCommit;
    }

    final TimerWheel wheel() {
        return wheel.get();
    }

    /** Returns timers whose callbacks run where alarms do. */
    final TimerTemplate expiryTimers() {
        TimerTemplate known = expiryTimers;
        if (known == null) {
            known = new TimerTemplate(wheel()).withExecutor(site().guard().expiryExecutor());
            expiryTimers = known;
        }
        return known;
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

    /** Returns the timeout of this method's own limit that {@code failure} stands for, or null if it is another's. */
    final @Nullable WheelTimeoutException ownTimeout(@Nullable Throwable failure) {
        if (failure instanceof CompletionException
                || (failure != null
                        && RETRIES_EXHAUSTED.contains(failure.getClass().getName()))) {
            return ownTimeout(failure.getCause());
        }
        return failure instanceof WheelTimeoutException timeout && site().ownTimeout(timeout) ? timeout : null;
    }

    /** A fallback knows its own timeouts by their site, so racing threads must all get the same one. */
    private CallSite findSite() {
        CallSite found = WheelInternals.of(wheel()).guard().named(limits.name());
        synchronized (this) {
            CallSite known = Objects.requireNonNullElse(site, found);
            site = known;
            return known;
        }
    }
}

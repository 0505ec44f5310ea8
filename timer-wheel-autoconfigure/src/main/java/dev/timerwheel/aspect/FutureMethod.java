package dev.timerwheel.aspect;

import dev.timerwheel.TimerWheel;
import dev.timerwheel.WheelTimeoutException;
import dev.timerwheel.internal.guard.Scope;
import dev.timerwheel.internal.guard.Stages;
import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Executor;
import java.util.concurrent.Future;
import java.util.function.Supplier;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.ProxyMethodInvocation;

/**
 * A method that returns a future. If its limit expires before it has returned, {@link #time} throws, so that a
 * transaction rolls back and a retry sees the failure; {@link #answer} turns that into a failed future.
 */
@SuppressWarnings("FutureReturnValueIgnored") // the stages only pass signals on
final class FutureMethod extends TimedMethod {

    /** The invocation's attribute that holds the future which {@code @Async}'s caller has. */
    private static final String HANDED_OUT = FutureMethod.class.getName();

    FutureMethod(AnnotatedMethod annotated, Limits limits, Supplier<TimerWheel> wheel) {
        super(annotated, limits, wheel);
    }

    @Override
    boolean needsAnswer() {
        return true;
    }

    @Override
    @Nullable
    Object time(MethodInvocation invocation) throws Throwable {
        Duration limit = limits.total();
        if (limit == null) {
            return count(invocation);
        }
        Executor context = SpringCallerContext.INSTANCE.capture();
        FutureCall call = new FutureCall(this, site().enter(limit, interrupts()), context);
        if (((ProxyMethodInvocation) invocation).getUserAttribute(HANDED_OUT) instanceof CompletableFuture<?> future) {
            call.failAtExpiry(future);
        }
        return call.run(invocation);
    }

    @Override
    @Nullable
    Object settle(MethodInvocation invocation) throws Throwable {
        Scope scope = Objects.requireNonNull(Scope.current());
        Object returned = proceedOrSettle(invocation, scope);
        if (Stages.isPending(returned) && scope.expired() == null) {
            scope.leaveThread();
            return returned;
        }
        try {
            scope.settle(null);
        } catch (WheelTimeoutException timeout) {
            if (returned instanceof CompletionStage<?> work) {
                Stages.cancel(work);
            }
            throw timeout;
        }
        return returned;
    }

    @Override
    @Nullable
    Object answer(MethodInvocation invocation, boolean joins) throws Throwable {
        boolean doomedByOthers = fallback != null && !joins && Transactions.isDoomed();
        Object returned;
        try {
            returned = invocation.proceed();
        } catch (RuntimeException failure) {
            WheelTimeoutException timeout = ownTimeout(failure);
            if (timeout == null) {
                throw failure;
            }
            returned = CompletableFuture.failedFuture(timeout);
            if (!doomedByOthers && Transactions.isDoomed()) {
                disown(timeout);
                return returned;
            }
        }
        return returned instanceof CompletionStage<?> attempt ? withFallback(invocation, attempt) : returned;
    }

    /**
     * {@link #answer}, from outside {@code @Async}. Its future would wait for the body, so the caller gets one that
     * {@link #time} can fail even while the body spins.
     */
    Object answerAhead(MethodInvocation invocation) throws Throwable {
        CompletableFuture<@Nullable Object> handedOut = new CompletableFuture<>();
        ((ProxyMethodInvocation) invocation).setUserAttribute(HANDED_OUT, handedOut);
        follow(handedOut, (CompletionStage<?>) Objects.requireNonNull(invocation.proceed()));
        return withFallback(invocation, handedOut);
    }

    private CompletionStage<?> withFallback(MethodInvocation invocation, CompletionStage<?> attempt) {
        if (fallback == null) {
            return attempt;
        }
        Executor context = SpringCallerContext.INSTANCE.capture();
        CompletableFuture<@Nullable Object> result = new CompletableFuture<>();
        attempt.whenComplete((value, failure) -> {
            WheelTimeoutException timeout = ownTimeout(failure);
            if (timeout == null) {
                Stages.complete(result, value, failure);
            } else {
                fallBack(invocation, timeout, context, result);
            }
        });
        Stages.cancelWith(result, attempt);
        return result;
    }

    private void fallBack(
            MethodInvocation invocation,
            WheelTimeoutException timeout,
            Executor context,
            CompletableFuture<@Nullable Object> result) {
        CompletableFuture<@Nullable Object> answer = new CompletableFuture<>();
        try {
            context.execute(() -> {
                try {
                    Object returned = Objects.requireNonNull(fallback).invoke(invocation, timeout);
                    if (returned instanceof CompletionStage<?> stage) {
                        follow(answer, stage);
                    } else {
                        answer.complete(returned instanceof Future<?> future ? future.get() : null);
                    }
                } catch (Throwable failure) {
                    answer.completeExceptionally(failure);
                }
            });
        } catch (RuntimeException contextNotRestored) {
            answer.completeExceptionally(contextNotRestored);
        }
        follow(result, answer);
    }

    private @Nullable Object count(MethodInvocation invocation) throws Throwable {
        long startNanos = nowNanos();
        Object returned = proceedOrCount(invocation, startNanos);
        (returned instanceof CompletionStage<?> work ? work : CompletableFuture.completedFuture(null))
                .whenComplete((value, failure) -> site().record(Stages.outcomeOf(failure), nowNanos() - startNanos));
        return returned;
    }

    private static void follow(CompletableFuture<@Nullable Object> result, CompletionStage<?> work) {
        work.whenComplete((value, failure) -> Stages.complete(result, value, failure));
        Stages.cancelWith(result, work);
    }
}

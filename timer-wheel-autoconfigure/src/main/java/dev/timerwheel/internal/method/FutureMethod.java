package dev.timerwheel.internal.method;

import dev.timerwheel.WheelTimeoutException;
import dev.timerwheel.internal.call.BlockingCall;
import dev.timerwheel.internal.call.Call;
import dev.timerwheel.internal.call.FutureCall;
import dev.timerwheel.internal.call.Policy;
import dev.timerwheel.internal.call.Stages;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executor;
import java.util.concurrent.Future;
import java.util.function.Consumer;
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

    FutureMethod(AnnotatedMethod annotated, MethodLimit limits) {
        super(annotated, limits);
    }

    @Override
    boolean needsAnswer() {
        return true;
    }

    @Override
    @Nullable
    Object time(MethodInvocation invocation) throws Throwable {
        Policy policy = policy();
        Executor context = policy.limit() == null ? null : callerContext().capture();
        BlockingCall running = site().startHere(policy, waitedNanos());
        Call call = running.call();
        FutureCall<@Nullable Object> future = new FutureCall<>(call, context);
        if (((ProxyMethodInvocation) invocation).getUserAttribute(HANDED_OUT)
                instanceof CompletableFuture<?> handedOut) {
            future.listen().whenComplete((value, failure) -> {
                if (failure != null && call.hasTimedOut()) {
                    handedOut.completeExceptionally(failure);
                }
            });
            handedOut.whenComplete((value, failure) -> {
                if (failure != null && !call.isFinished()) {
                    call.cancel(Stages.outcomeOf(failure));
                }
            });
        }
        Object returned;
        try {
            returned = invocation.proceed();
            if (call.isEnforced()) {
                awaitPlainFuture(returned);
            }
        } catch (Throwable failure) {
            running.complete(failure);
            throw failure;
        }
        if (!(returned instanceof CompletionStage<?> work)) {
            running.complete(null);
            return returned;
        }
        running.unbind();
        running.leaveTransaction(null);
        return future.take(cast(work));
    }

    @Override
    @Nullable
    Object settle(MethodInvocation invocation) throws Throwable {
        BlockingCall running = BlockingCall.innermost();
        Object returned = proceedOrSettle(invocation, running);
        Call call = running.call();
        if (call.isEnforced() && Stages.isPending(returned) && !call.expireIfDue()) {
            // The transaction commits now, and the limit goes on for the future.
            if (!limitsCommit()) {
                running.hide();
            }
            return returned;
        }
        try {
            running.settle(null, limitsCommit());
        } catch (WheelTimeoutException timeout) {
            if (returned instanceof CompletionStage<?> work && Stages.isPending(work)) {
                call.noteEffect();
                Stages.cancel(work);
            }
            throw timeout;
        }
        return returned;
    }

    @Override
    @Nullable
    Object answer(MethodInvocation invocation, MethodSecurity security) throws Throwable {
        Object returned;
        try {
            returned = invocation.proceed();
        } catch (RuntimeException failure) {
            WheelTimeoutException timeout = ownTimeout(failure);
            if (timeout == null) {
                throw failure;
            }
            returned = CompletableFuture.failedFuture(timeout);
        }
        return returned instanceof CompletionStage<?> attempt ? withFallback(invocation, security, attempt) : returned;
    }

    /**
     * Like {@link #answer}. The future of {@code @Async} would wait for the body, so the caller gets another, which
     * {@link #time} can fail while the body still runs.
     */
    Object answerOutsideAsync(MethodInvocation invocation, MethodSecurity security) throws Throwable {
        CompletableFuture<@Nullable Object> handedOut = new CompletableFuture<>();
        ((ProxyMethodInvocation) invocation).setUserAttribute(HANDED_OUT, handedOut);
        follow(handedOut, (CompletionStage<?>) Objects.requireNonNull(invocation.proceed()));
        return withFallback(invocation, security, handedOut);
    }

    private CompletionStage<?> withFallback(
            MethodInvocation invocation, MethodSecurity security, CompletionStage<?> attempt) {
        if (fallback == null) {
            return attempt;
        }
        // An attempt that is over already is heard of on this thread, whose context is in place.
        Executor captured = Stages.isPending(attempt) ? callerContext().captureForWork() : null;
        CompletableFuture<@Nullable Object> result = new CompletableFuture<>();
        attempt.whenComplete((value, failure) -> {
            Consumer<Executor> respond = context -> {
                WheelTimeoutException timeout = result.isDone() ? null : answerable(failure);
                if (timeout == null) {
                    Stages.complete(result, value, failure);
                } else {
                    // The result is completed out here, so that the caller's stages do not run in the restored context.
                    follow(result, fallBack(invocation, security, timeout, context));
                }
            };
            WheelTimeoutException refusal = ownRefusal(failure);
            if (refusal == null) {
                respond.accept(captured != null ? captured : Runnable::run);
            } else {
                Executor context = captured != null ? captured : callerContext().captureForWork();
                site().answer(refusal, () -> respond.accept(context));
            }
        });
        Stages.cancelWith(result, attempt);
        return result;
    }

    private CompletionStage<?> fallBack(
            MethodInvocation invocation, MethodSecurity security, WheelTimeoutException timeout, Executor context) {
        CompletableFuture<@Nullable Object> answer = new CompletableFuture<>();
        try {
            context.execute(() -> {
                try {
                    Object returned = callFallback(invocation, security, timeout);
                    if (returned instanceof CompletionStage<?> stage) {
                        follow(answer, stage);
                    } else {
                        answer.complete(awaitPlainFuture(returned));
                    }
                } catch (Throwable failure) {
                    answer.completeExceptionally(failure);
                }
            });
        } catch (RuntimeException contextNotRestored) {
            answer.completeExceptionally(contextNotRestored);
        }
        return answer;
    }

    /** Only {@code @Async} methods may return one, and their thread is about to wait for it anyway. */
    private static @Nullable Object awaitPlainFuture(@Nullable Object returned) throws Throwable {
        if (!(returned instanceof Future<?> future) || returned instanceof CompletionStage) {
            return null;
        }
        try {
            return future.get();
        } catch (ExecutionException e) {
            throw Objects.requireNonNullElse(e.getCause(), e);
        } finally {
            future.cancel(true);
        }
    }

    @SuppressWarnings("unchecked") // the value is only passed on
    private static CompletionStage<@Nullable Object> cast(CompletionStage<?> work) {
        return (CompletionStage<@Nullable Object>) work;
    }

    private static void follow(CompletableFuture<@Nullable Object> result, CompletionStage<?> work) {
        work.whenComplete((value, failure) -> Stages.complete(result, value, failure));
        Stages.cancelWith(result, work);
    }
}

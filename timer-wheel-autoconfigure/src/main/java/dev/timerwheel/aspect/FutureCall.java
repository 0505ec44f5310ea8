package dev.timerwheel.aspect;

import dev.timerwheel.internal.guard.Outcome;
import dev.timerwheel.internal.guard.Scope;
import dev.timerwheel.internal.guard.Stages;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executor;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicBoolean;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;

/**
 * One call of a {@link FutureMethod}. The scope decides between the work and the expiry. The scope ends only with the
 * work, or when the caller gives up, so that work which refuses to be cancelled counts as overrunning.
 */
@SuppressWarnings("FutureReturnValueIgnored") // the stages only pass signals on
final class FutureCall {

    private final FutureMethod method;
    private final Scope scope;
    private final Executor context;
    private final CompletableFuture<@Nullable Object> result = new CompletableFuture<>();
    private final AtomicBoolean counted = new AtomicBoolean();

    private volatile @Nullable CompletionStage<?> pending;
    private boolean listening; // owned by the calling thread

    FutureCall(FutureMethod method, Scope scope, Executor context) {
        this.method = method;
        this.scope = scope;
        this.context = context;
    }

    /** Fails this future at the expiry, even if the method has not returned by then. */
    void failAtExpiry(CompletableFuture<?> future) {
        result.whenComplete((value, failure) -> {
            if (failure != null && scope.hasExpired()) {
                future.completeExceptionally(failure);
            }
        });
        listen();
    }

    /** Runs the method on the thread that entered the scope, and returns what its caller is to get. */
    @Nullable
    Object run(MethodInvocation invocation) throws Throwable {
        Object returned;
        try {
            returned = invocation.proceed();
            awaitPlainFuture(returned);
        } catch (Throwable failure) {
            leaveThread();
            endWithoutFuture(failure);
            throw failure;
        }
        leaveThread();
        if (!(returned instanceof CompletionStage<?> work)) {
            endWithoutFuture(null);
            return returned;
        }
        if (scope.hasExpired()) {
            RuntimeException timeout = timeOut(null);
            work.whenComplete((value, failure) -> scope.end());
            Stages.cancel(work);
            throw timeout;
        }
        result.whenComplete((value, failure) -> {
            // Still uncounted only if the caller completed it, or the wheel closed.
            if (count(Stages.outcomeOf(failure))) {
                scope.end();
            }
        });
        pending = work;
        work.whenComplete(this::workEnded);
        Stages.cancelWith(result, work);
        if (!result.isDone()) {
            listen();
        }
        return result;
    }

    /** Only {@code @Async} methods may return one, and their thread is about to wait for it anyway. */
    private static void awaitPlainFuture(@Nullable Object returned) throws Throwable {
        if (returned instanceof Future<?> future && !(returned instanceof CompletionStage)) {
            try {
                future.get();
            } catch (ExecutionException e) {
                throw Objects.requireNonNullElse(e.getCause(), e);
            } finally {
                future.cancel(true);
            }
        }
    }

    private void leaveThread() {
        if (scope.isOnThread()) {
            scope.leaveThread();
        }
        // Takes over an outer expiry at once: its interrupt may be why the method has returned.
        Scope outer = Scope.current();
        if (outer != null && outer.expired() != null) {
            scope.expired();
        }
    }

    private void listen() {
        if (!listening) {
            listening = true;
            scope.listen(() -> expire(null), result::completeExceptionally);
        }
    }

    private void endWithoutFuture(@Nullable Throwable failure) {
        if (!scope.end()) {
            throw timeOut(failure);
        }
        method.disown(failure);
        count(failure == null ? Outcome.SUCCESS : Outcome.ERROR);
    }

    private void workEnded(@Nullable Object value, @Nullable Throwable failure) {
        if (!scope.end()) {
            expire(failure);
        } else if (count(Stages.outcomeOf(failure))) {
            method.disown(failure);
            Stages.complete(result, value, failure);
        }
    }

    private void expire(@Nullable Throwable cause) {
        if (counted.compareAndSet(false, true)) {
            RuntimeException timeout = timeout(cause);
            try {
                context.execute(() -> scope.record(Outcome.TIMEOUT));
                cancelAside();
            } finally {
                result.completeExceptionally(timeout);
            }
        }
    }

    /** Failing the result cancels the work too, but only after the fallback and the caller's dependents have run. */
    private void cancelAside() {
        CompletionStage<?> work = pending;
        if (work != null) {
            method.expiryExecutor().execute(() -> Stages.cancel(work));
        }
    }

    /** Counts a timeout on the calling thread, whose context is in place. */
    private RuntimeException timeOut(@Nullable Throwable cause) {
        count(Outcome.TIMEOUT);
        return timeout(cause);
    }

    private RuntimeException timeout(@Nullable Throwable cause) {
        Scope expired = Objects.requireNonNull(scope.expired());
        RuntimeException timeout = expired.timeout(cause);
        if (expired == scope) {
            method.own(timeout);
        }
        return timeout;
    }

    private boolean count(Outcome outcome) {
        boolean first = counted.compareAndSet(false, true);
        if (first) {
            scope.record(outcome);
        }
        return first;
    }
}

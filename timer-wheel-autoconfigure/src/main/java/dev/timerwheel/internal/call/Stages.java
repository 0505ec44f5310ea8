package dev.timerwheel.internal.call;

import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Future;
import org.jspecify.annotations.Nullable;

/** Internal. What {@link CompletionStage} lacks. */
@SuppressWarnings("FutureReturnValueIgnored") // the stages only pass signals on
public final class Stages {

    private Stages() {}

    public static <T extends @Nullable Object> void complete(
            CompletableFuture<T> future, T value, @Nullable Throwable failure) {
        if (failure == null) {
            future.complete(value);
        } else {
            future.completeExceptionally(failure);
        }
    }

    /** Cancels {@code work} if {@code result} fails or is cancelled. */
    public static void cancelWith(CompletableFuture<?> result, CompletionStage<?> work) {
        result.whenComplete((value, failure) -> {
            if (failure != null) {
                cancel(work);
            }
        });
    }

    public static void cancel(CompletionStage<?> work) {
        try {
            (work instanceof Future<?> future ? future : work.toCompletableFuture()).cancel(true);
        } catch (UnsupportedOperationException ignored) {
            // A stage may refuse to be cancelled; it is then left to finish.
        }
    }

    public static boolean isPending(@Nullable Object returned) {
        // A minimal stage refuses isDone(), but hands out a copy that answers.
        return returned instanceof CompletableFuture<?> future
                ? !future.toCompletableFuture().isDone()
                : returned instanceof CompletionStage;
    }

    public static Outcome outcomeOf(@Nullable Throwable failure) {
        if (failure instanceof CompletionException && failure.getCause() != null) {
            return outcomeOf(failure.getCause());
        }
        return failure == null
                ? Outcome.SUCCESS
                : failure instanceof CancellationException ? Outcome.CANCELLED : Outcome.ERROR;
    }
}

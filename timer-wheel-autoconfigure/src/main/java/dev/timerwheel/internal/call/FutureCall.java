package dev.timerwheel.internal.call;

import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/**
 * A call whose work is a future. It completes only with the work, or when the caller gives up, so that work which refuses
 * to be cancelled counts as overrunning. Thread-safe.
 */
@SuppressWarnings("FutureReturnValueIgnored") // the stages only pass signals on
public final class FutureCall<T extends @Nullable Object> implements Call.Caller {

    private final Call call;
    private final @Nullable Executor context;
    private final CompletableFuture<T> result = new CompletableFuture<>();

    private volatile @Nullable CompletionStage<T> pending;

    /** @param context see {@link Call#answerTo} */
    public FutureCall(Call call, @Nullable Executor context) {
        this.call = call;
        this.context = context;
        call.cancellable = true;
    }

    /** Returns the future for the caller, which from now on fails at the deadline even if there is no work to follow. */
    public CompletableFuture<T> listen() {
        call.answerTo(context, this);
        return result;
    }

    /**
     * Takes over the work that a method has just returned, and returns what its caller is to get.
     *
     * @throws RuntimeException the timeout, if the method itself took too long
     */
    public CompletionStage<T> take(CompletionStage<T> work) {
        if (!call.isEnforced()) {
            listen();
            work.whenComplete((value, failure) -> call.complete(Stages.outcomeOf(failure), failure));
            return work;
        }
        if (!call.hasTimedOut()) {
            return follow(work);
        }
        if (Stages.isPending(work)) {
            call.noteEffect();
        }
        RuntimeException timeout = call.finish(Outcome.TIMEOUT, null);
        work.whenComplete(this::workEnded);
        Stages.cancel(work);
        throw Objects.requireNonNull(timeout);
    }

    /** Returns the future for the caller. It follows the work, and stops that if it fails or is cancelled itself. */
    public CompletableFuture<T> follow(CompletionStage<T> work) {
        pending = work;
        result.whenComplete((value, failure) -> {
            // The call is unfinished only if it was the caller who completed the result.
            if (!call.isFinished()) {
                if (failure != null) {
                    call.cancel(Stages.outcomeOf(failure));
                }
                call.complete(Outcome.SUCCESS, null);
            }
            if (failure != null) {
                Stages.cancel(work);
            }
        });
        listen();
        work.whenComplete(this::workEnded);
        return result;
    }

    // Failing the result cancels the work too, but on our pool only after a wait for a thread, and after the fallback.
    @Override
    public void stopWork() {
        CompletionStage<T> work = pending;
        if (work != null && call.site.ringsOnOurPool()) {
            Stages.cancel(work);
        }
    }

    /** Cancelling a future does not stop the thread that computes it. */
    @Override
    public boolean workGoesOn() {
        CompletionStage<T> work = pending;
        return work == null ? call.thread() != null : Stages.isPending(work);
    }

    @Override
    public void fail(Throwable failure) {
        result.completeExceptionally(failure);
    }

    private void workEnded(T value, @Nullable Throwable failure) {
        if (!call.complete(Stages.outcomeOf(failure), failure)) {
            return;
        }
        // A task under this call's deadline may be what completes the work. The caller's stages are not part of it.
        Binding hidden = CallStack.all().contains(call) ? Binding.detach() : null;
        try {
            Stages.complete(result, value, failure);
        } finally {
            if (hidden != null) {
                hidden.unbind();
            }
        }
    }
}

package dev.timerwheel.internal.call;

import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/**
 * A call whose work is a future. It is released only with the work, or when the caller gives up, so that work which
 * refuses to be cancelled counts as overrunning. Thread-safe.
 */
@SuppressWarnings("FutureReturnValueIgnored") // the stages only pass signals on
public final class FutureCall<T extends @Nullable Object> implements Call.Listener {

    private final Call call;
    private final @Nullable Executor context;
    private final CompletableFuture<T> result = new CompletableFuture<>();

    private volatile @Nullable CompletionStage<T> pending;

    /** @param context see {@link Call#listen} */
    public FutureCall(Call call, @Nullable Executor context) {
        this.call = call;
        this.context = context;
    }

    /** Returns the future for the caller, which from now on fails at the deadline even if there is no work to follow. */
    public CompletableFuture<T> listen() {
        call.listen(context, this);
        return result;
    }

    /**
     * Takes over the work that a method has just returned, and returns what its caller is to get.
     *
     * @throws RuntimeException the timeout, if the method itself took too long
     */
    public CompletionStage<T> take(CompletionStage<T> work) {
        if (!call.isEnforced()) {
            call.listen(context, this);
            work.whenComplete((value, failure) -> call.end(failure));
            return work;
        }
        if (!call.concedeIfExpired()) {
            return follow(work);
        }
        Verdict verdict = call.finish(Outcome.TIMEOUT, null);
        work.whenComplete((value, failure) -> call.release(true));
        Stages.cancel(work);
        throw verdict != null ? Objects.requireNonNull(verdict.timeout()) : call.timeout(null);
    }

    /** Returns the future for the caller. It follows the work, and cancels that if it fails or is cancelled itself. */
    public CompletableFuture<T> follow(CompletionStage<T> work) {
        pending = work;
        result.whenComplete((value, failure) -> {
            // The call is unfinished only if it was the caller who completed the result.
            if (call.finish(Stages.outcomeOf(failure), null) != null) {
                call.release(true);
            }
            if (failure != null) {
                Stages.cancel(work);
            }
        });
        work.whenComplete(this::workEnded);
        return result.isDone() ? result : listen();
    }

    @Override
    public void expired() {
        Verdict verdict = call.finish(Outcome.TIMEOUT, null);
        if (verdict != null) {
            fail(Objects.requireNonNull(verdict.timeout()));
        }
    }

    @Override
    public void dropped(Throwable cause) {
        if (call.isEnforced() && call.drop(cause)) {
            result.completeExceptionally(cause);
        }
    }

    private void workEnded(T value, @Nullable Throwable failure) {
        Verdict verdict = call.end(failure);
        if (verdict == null) {
            return;
        }
        if (verdict.timeout() != null) {
            fail(verdict.timeout());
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

    private void fail(RuntimeException timeout) {
        CallSite site = call.site;
        if (!site.ringsOnOurPool()) {
            // The user has chosen the executor on which the alarm rings, and dependents are to run there.
            result.completeExceptionally(timeout);
            return;
        }
        // Failing the result cancels the work too, but only after the fallback and the caller's dependents have run.
        CompletionStage<T> work = pending;
        if (work != null) {
            site.stop(() -> Stages.cancel(work));
        }
        site.answer(timeout, () -> result.completeExceptionally(timeout));
    }
}

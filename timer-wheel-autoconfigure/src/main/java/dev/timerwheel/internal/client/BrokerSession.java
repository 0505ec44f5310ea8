package dev.timerwheel.internal.client;

import dev.timerwheel.Deadline;
import dev.timerwheel.TimedCall;
import dev.timerwheel.Wait;
import dev.timerwheel.internal.tx.OpenTransaction;
import java.time.Duration;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/**
 * The steps of one producer or channel of a message broker, and its transaction. A step cannot be stopped without harm, so
 * under a limit it runs on a helper thread, and the caller leaves it behind. The next step, such as the close, follows it
 * there. It serves one thread at a time.
 */
public final class BrokerSession {

    /** How long after the deadline a commit or a rollback is waited for. */
    private static final Duration GRACE = Duration.ofSeconds(1);

    private final String client;
    private final Object owner;

    /** Completes normally once all steps so far are over. */
    private volatile CompletableFuture<?> last = CompletableFuture.completedFuture(null);

    /** Kept after its end, for the close that follows. */
    private volatile @Nullable OpenTransaction transaction;

    private boolean hasWritten;

    /** @param owner whose share of the helper threads the steps take */
    public BrokerSession(String client, Object owner) {
        this.client = client;
        this.owner = owner;
    }

    public void beginTransaction() {
        transaction = OpenTransaction.begin();
        hasWritten = false;
    }

    /** Notes a message, which takes effect at once unless it is part of a transaction. */
    public void noteWrite(Wait wait) {
        if (transaction == null) {
            wait.mayTakeEffect();
        } else {
            hasWritten = true;
            transaction.noteWrite();
        }
    }

    /** Runs a step that the deadline refuses. If it has not begun when the caller leaves, it never does. */
    public @Nullable Object call(Wait wait, TimedCall<@Nullable Object, Exception> step) throws Exception {
        CompletableFuture<?> before = last;
        if (!wait.isLimited()) {
            return callHere(wait, step);
        }
        CompletableFuture<Boolean> over = new CompletableFuture<>();
        AtomicBoolean decided = new AtomicBoolean();
        last = CompletableFuture.allOf(before, over);
        TimedCall<@Nullable Object, Exception> inTurn = () -> {
            try {
                before.join();
                return decided.compareAndSet(false, true) ? step.call() : null;
            } finally {
                over.complete(true);
            }
        };
        try {
            return wait.callElsewhere(owner, inTurn, late -> {});
        } finally {
            if (decided.compareAndSet(false, true)) {
                over.complete(false);
            }
        }
    }

    /** Sends the commit if that may still take place. Once sent, it goes on even if the caller leaves. */
    public @Nullable Object commit(TimedCall<@Nullable Object, Exception> step) throws Exception {
        OpenTransaction open = transaction;
        boolean written = hasWritten;
        if (open != null && written) {
            open.checkWriters();
            open.checkDeadline();
            open.noteCommitSent(true);
            hasWritten = false;
        }
        try {
            return finish(GRACE, step);
        } catch (NoAnswerException e) {
            if (written) {
                OpenTransaction.noteInDoubt();
            }
            throw e;
        }
    }

    public @Nullable Object rollback(TimedCall<@Nullable Object, Exception> step) throws Exception {
        if (transaction != null) {
            transaction.end(false);
        }
        hasWritten = false;
        return finish(GRACE, step);
    }

    /** Runs a step that is never refused, such as a close. Returns null if the caller has left it at the deadline. */
    public @Nullable Object release(TimedCall<@Nullable Object, Exception> step) throws Exception {
        try {
            return finish(Duration.ZERO, step);
        } catch (NoAnswerException goesOn) {
            return null;
        }
    }

    private @Nullable Object finish(Duration grace, TimedCall<@Nullable Object, Exception> step) throws Exception {
        OpenTransaction known = transaction;
        try (Wait wait = (known == null ? Deadline.waitFor(client) : known.waitFor(client)).neverRefuse()) {
            if (!wait.isLimited()) {
                return callHere(wait, step);
            }
            CompletableFuture<?> before = last;
            CompletableFuture<@Nullable Object> result = new CompletableFuture<>();
            last = result.exceptionally(failure -> null);
            var unused = before.thenRun(() -> wait.runElsewhere(owner, () -> complete(result, step)));
            CompletableFuture<@Nullable Object> answer = result.copy();
            return wait.afterGrace(grace, () -> answer.cancel(false)).call(answer::join);
        } catch (CancellationException e) {
            throw new NoAnswerException(client);
        } catch (CompletionException e) {
            throw e.getCause() instanceof Exception failure ? failure : e;
        }
    }

    private @Nullable Object callHere(Wait wait, TimedCall<@Nullable Object, Exception> step) throws Exception {
        return wait.<@Nullable Object, Exception>call(() -> {
            last.join();
            return step.call();
        });
    }

    private static void complete(CompletableFuture<@Nullable Object> result, TimedCall<@Nullable Object, ?> step) {
        try {
            result.complete(step.call());
        } catch (Throwable failure) {
            result.completeExceptionally(failure);
        }
    }

    @SuppressWarnings("serial")
    private static final class NoAnswerException extends RuntimeException {

        NoAnswerException(String client) {
            super("The end of a '" + client
                    + "' transaction had no answer by the deadline. It goes on without the caller");
        }
    }
}

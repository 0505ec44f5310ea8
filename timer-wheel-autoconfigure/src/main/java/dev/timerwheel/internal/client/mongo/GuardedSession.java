package dev.timerwheel.internal.client.mongo;

import com.mongodb.client.ClientSession;
import dev.timerwheel.Deadline;
import dev.timerwheel.Wait;
import dev.timerwheel.internal.tx.OpenTransaction;
import org.jspecify.annotations.Nullable;

/** A session. It reports the writes of its transaction, and sends the commit only if that may still take place. */
final class GuardedSession extends MongoProxy {

    private @Nullable OpenTransaction transaction;
    private boolean hasWritten;

    GuardedSession(ClientSession session) {
        super(session);
    }

    /** Notes a write, or a failure, upon which the server ends the transaction. */
    void noteWrite() {
        hasWritten = true;
        if (transaction != null) {
            transaction.noteWrite();
        }
    }

    @Override
    @Nullable
    Object handle(Invocation call) {
        return switch (call.method().getName()) {
            case "startTransaction" -> begin(call);
            case "withTransaction" -> {
                try {
                    yield begin(call);
                } finally {
                    end(true); // the driver commits without passing through here
                }
            }
            case "commitTransaction" -> commit(call);
            case "abortTransaction", "close" -> release(call);
            default -> call.on(target);
        };
    }

    private @Nullable Object begin(Invocation call) {
        transaction = OpenTransaction.begin();
        hasWritten = false;
        return call.on(target);
    }

    private @Nullable Object commit(Invocation call) {
        if (transaction != null) {
            transaction.checkWriters();
            transaction.checkDeadline();
        }
        // An interrupt would leave the commit in doubt.
        try (Wait wait = Deadline.waitFor("mongo").holdInterrupt()) {
            return perform(wait, () -> {
                if (transaction != null) {
                    transaction.noteCommitSent(hasWritten);
                }
                return call.on(target);
            });
        }
    }

    /** On an interrupted thread the driver sends nothing, and the server would keep the locks. */
    private @Nullable Object release(Invocation call) {
        end(false);
        try (Wait wait = Deadline.waitFor("mongo").neverRefuse()) {
            return wait.call(() -> call.on(target));
        }
    }

    private void end(boolean mayCommit) {
        if (transaction != null) {
            transaction.end(mayCommit);
        }
        if (mayCommit && hasWritten) {
            try (Wait wait = Deadline.waitFor("mongo")) {
                wait.mayTakeEffect();
            }
        }
    }
}

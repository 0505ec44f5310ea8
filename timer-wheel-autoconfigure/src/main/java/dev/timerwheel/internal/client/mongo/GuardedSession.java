package dev.timerwheel.internal.client.mongo;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import com.mongodb.client.ClientSession;
import com.mongodb.client.TransactionBody;
import dev.timerwheel.Deadline;
import dev.timerwheel.Wait;
import dev.timerwheel.internal.tx.OpenTransaction;
import org.jspecify.annotations.Nullable;

/** A session. It reports the writes of its transaction, and sends the commit only if that may still take place. */
final class GuardedSession extends MongoProxy {

    /** How long a rollback may take after the deadline. It often needs a new connection, as the stopped one is closed. */
    private static final long ROLLBACK_MILLIS = 2000;

    private final @Nullable Long ownTimeoutMillis;

    private @Nullable OpenTransaction transaction;
    private boolean hasWritten;

    GuardedSession(ClientSession session, @Nullable Long ownTimeoutMillis) {
        super(session);
        this.ownTimeoutMillis = ownTimeoutMillis;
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
            case "withTransaction" -> withTransaction(call);
            case "commitTransaction" -> commit(call);
            case "abortTransaction", "close" -> {
                end(false);
                release(() -> call.on(target));
                yield null;
            }
            default -> call.on(target);
        };
    }

    private @Nullable Object begin(Invocation call) {
        transaction = OpenTransaction.begin();
        hasWritten = false;
        return call.on(target);
    }

    /** The driver would commit and roll back without passing through here. */
    private @Nullable Object withTransaction(Invocation call) {
        TransactionBody<?> body = (TransactionBody<?>) call.arguments().get(0);
        call.arguments().set(0, (TransactionBody<?>) () -> {
            try {
                return body.execute();
            } catch (RuntimeException | Error failure) {
                if (session().hasActiveTransaction()) {
                    release(session()::abortTransaction);
                }
                throw failure;
            }
        });
        try {
            return begin(call);
        } finally {
            end(true);
        }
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

    /** The driver says nothing of a rollback that an interrupt or its timeout stops, and the server would keep the locks. */
    private void release(Runnable rollback) {
        try (Wait wait = Deadline.waitFor("mongo").neverRefuse()) {
            if (session().hasActiveTransaction()) {
                Long own = session().getTransactionOptions().getTimeout(MILLISECONDS);
                DriverTimeout.renew(target, wait, own != null ? own : ownTimeoutMillis, ROLLBACK_MILLIS);
            }
            wait.call(() -> {
                rollback.run();
                return null;
            });
        }
    }

    private ClientSession session() {
        return (ClientSession) target;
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

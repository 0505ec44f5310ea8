package dev.timerwheel.internal.client.r2dbc;

import dev.timerwheel.Deadline;
import dev.timerwheel.internal.client.SqlText;
import dev.timerwheel.internal.reactor.Origin;
import dev.timerwheel.internal.reactor.ReactiveWait;
import dev.timerwheel.internal.tx.OpenTransaction;
import io.r2dbc.spi.Connection;
import org.jspecify.annotations.Nullable;

/** What a connection knows of its current transaction. The steps of its session tell it, one at a time. */
final class SessionTransaction {

    final OpenTransaction open;

    private final Connection connection;
    private final boolean beganAsCleanUp;
    private volatile boolean wrote;

    SessionTransaction(Connection connection, @Nullable Deadline owner, boolean beganAsCleanUp) {
        this.connection = connection;
        this.open = OpenTransaction.begin(owner);
        this.beganAsCleanUp = beganAsCleanUp;
    }

    /** Returns whether the statement only reads in somebody else's transaction, which has to outlive its timeout. */
    boolean isJoinedRead(Origin origin, @Nullable String sql) {
        return open.isJoinedBy(origin.deadline()) && !connection.isAutoCommit() && SqlText.isRead(sql);
    }

    void sending(@Nullable String sql, Origin origin, @Nullable ReactiveWait wait) {
        if (wait != null && SqlText.isRead(sql)) {
            return;
        }
        if (!connection.isAutoCommit()) {
            wrote = true;
            open.noteWrite(origin.deadline());
        } else if (wait != null) {
            wait.mayTakeEffect();
        }
    }

    /** Throws the timeout that forbids the commit, if there is one. */
    void committing(@Nullable ReactiveWait wait) {
        open.checkWriters();
        if (wait != null) {
            wait.check();
            if (wait.isCleanUp() && !beganAsCleanUp) {
                throw wait.timeout(null);
            }
            if (wrote) {
                wait.mayTakeEffect();
            }
        }
        open.end(true);
    }
}

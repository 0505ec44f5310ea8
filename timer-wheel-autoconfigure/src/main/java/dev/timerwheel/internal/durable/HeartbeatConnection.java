package dev.timerwheel.internal.durable;

import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.function.Function;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;
import org.springframework.dao.ConcurrencyFailureException;
import org.springframework.jdbc.support.JdbcUtils;

/**
 * Keeps one connection back for heartbeats while any timer runs. Otherwise the methods, or the rest of the application,
 * could hold the whole pool until another instance took the runs over. Thread-safe.
 */
final class HeartbeatConnection {

    // Runs that follow each other without a gap would keep one connection for ever, and the pool could never retire it.
    private static final long RENEW_AFTER_NANOS = Duration.ofSeconds(1).toNanos();

    private final DataSource dataSource;
    private final boolean poolCanSpareIt;

    private int runs; // guarded by this
    private @Nullable Loan kept; // guarded by this, and null while a heartbeat uses it

    HeartbeatConnection(DataSource dataSource, boolean poolCanSpareIt) {
        this.dataSource = dataSource;
        this.poolCanSpareIt = poolCanSpareIt;
    }

    /** Call it before the method, and {@link #runEnded} afterwards, even if this throws for want of a connection. */
    void runBegins() {
        synchronized (this) {
            runs++;
            if (!poolCanSpareIt || (kept != null && System.nanoTime() - kept.sinceNanos() < RENEW_AFTER_NANOS)) {
                return;
            }
        }
        keep(borrow());
    }

    void runEnded() {
        Loan idle;
        synchronized (this) {
            idle = --runs == 0 ? take() : null;
        }
        giveBack(idle);
    }

    <T> T transaction(Function<Sql, T> work) {
        Loan taken = take();
        Loan loan = taken != null ? taken : borrow();
        boolean sound = false;
        try {
            T result = Database.atomically(loan.connection(), work);
            sound = true;
            return result;
        } catch (ConcurrencyFailureException e) {
            sound = true;
            throw e;
        } catch (SQLException e) {
            throw Sql.translated(e, null);
        } finally {
            if (sound) {
                keep(loan);
            } else {
                giveBack(loan);
            }
        }
    }

    private synchronized @Nullable Loan take() {
        Loan taken = kept;
        kept = null;
        return taken;
    }

    private void keep(Loan loan) {
        Loan spare = loan;
        synchronized (this) {
            if (poolCanSpareIt && runs > 0) {
                spare = kept;
                kept = loan;
            }
        }
        giveBack(spare);
    }

    private Loan borrow() {
        Connection connection = null;
        try {
            connection = dataSource.getConnection();
            // A lazy data source takes nothing from its pool until the connection is used.
            var unused = connection.getMetaData();
            return new Loan(connection, System.nanoTime());
        } catch (SQLException e) {
            JdbcUtils.closeConnection(connection);
            throw Sql.translated(e, null);
        }
    }

    private static void giveBack(@Nullable Loan loan) {
        if (loan != null) {
            JdbcUtils.closeConnection(loan.connection());
        }
    }

    private record Loan(Connection connection, long sinceNanos) {}
}

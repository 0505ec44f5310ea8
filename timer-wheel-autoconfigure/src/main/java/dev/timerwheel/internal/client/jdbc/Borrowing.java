package dev.timerwheel.internal.client.jdbc;

import dev.timerwheel.Deadline;
import dev.timerwheel.Wait;
import dev.timerwheel.WheelTimeoutException;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.SQLTimeoutException;
import javax.sql.DataSource;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;

/**
 * Ends the wait for a connection at the deadline.
 *
 * <p>An interrupt ends a wait in a pool's queue. It does not end a connect or a validation on a platform thread, and on
 * a virtual thread it breaks every connection that the pool tries. So a borrow that may talk to the server is made on
 * another thread, which the caller can leave behind. That costs about as much as a query, and loses the caller's
 * thread-locals, so all other borrows stay on the caller's thread.
 */
final class Borrowing {

    private Borrowing() {}

    /** One of the {@code getConnection} methods, with its arguments. */
    interface Borrow {
        Connection from(DataSource source) throws SQLException;
    }

    /**
     * Borrows a connection and has it watched. Returns null if a mock lends null.
     *
     * @param declared the return type of the method
     */
    static @Nullable Connection borrow(DataSource source, Borrow borrow, Class<?> declared, Graces graces)
            throws SQLException {
        Wait wait = Deadline.waitFor("pool");
        boolean onLoan = false;
        try {
            DataSource lender = source;
            while (wait.isLimited() && Lender.of(lender) == Lender.ROUTER) {
                lender = SpringDataSources.route(lender);
            }
            Connection connection = borrow(lender, borrow, wait);
            if (connection == null || JdbcWrapper.targetOf(connection) != connection) {
                return connection;
            }
            ConnectionWatch watch = new ConnectionWatch(connection, graces);
            onLoan = wait.isLimited() && Lender.of(lender).isPool();
            if (onLoan) {
                watch.reclaimIfLeaked(wait);
            }
            return JdbcProxy.watch(watch, declared);
        } catch (WheelTimeoutException timeout) {
            throw asTimeout(timeout);
        } finally {
            if (!onLoan) {
                wait.close();
            }
        }
    }

    /** For a call of a lazy connection, which may borrow the real one. */
    static <T extends @Nullable Object> T interruptibly(DriverCall<T> call) throws SQLException {
        try (Wait wait = Deadline.waitFor("pool").forceInterrupt()) {
            return wait.call(call);
        } catch (WheelTimeoutException timeout) {
            throw asTimeout(timeout);
        }
    }

    static SQLException interrupted(InterruptedException e) {
        Thread.currentThread().interrupt();
        return new SQLException("Interrupted while waiting for a connection", e);
    }

    private static Connection borrow(DataSource source, Borrow borrow, Wait wait) throws SQLException {
        DriverCall<Connection> call = () -> borrow.from(source);
        if (!wait.isLimited()) {
            return wait.call(call);
        }
        return switch (Lender.of(source)) {
            case WATCHED -> call.call();
            case HIKARI -> fromHikari(source, call, wait);
            case HIKARI_SUBCLASS -> fromHikariOnThisThread(source, call, wait);
            case POOL, DRIVER -> elsewhere(source, call, wait);
            case ROUTER, UNKNOWN -> wait.forceInterrupt().call(call);
        };
    }

    private static Connection fromHikari(DataSource source, DriverCall<Connection> call, Wait wait)
            throws SQLException {
        HikariBorrow pool = HikariBorrow.of(source);
        Connection fresh = pool == null ? null : pool.lendIfFresh(wait);
        if (fresh == null && pool != null && pool.tracesLeaks()) {
            elsewhere(source, pool::borrow, wait).close();
            fresh = pool.lendIfFresh(wait);
        }
        return fresh != null ? fresh : elsewhere(source, call, wait);
    }

    /** Borrows a connection and gives it back first, so that the real borrow finds one that needs no validation. */
    private static Connection fromHikariOnThisThread(DataSource source, DriverCall<Connection> call, Wait wait)
            throws SQLException {
        HikariBorrow pool = HikariBorrow.of(source);
        if (pool != null && wait.holdInterrupt().call(pool::isNextStale)) {
            elsewhere(source, pool::borrow, wait).close();
        }
        return wait.forceInterrupt().call(call);
    }

    private static Connection elsewhere(DataSource source, DriverCall<Connection> call, Wait wait) throws SQLException {
        try {
            return wait.callElsewhere(source, call, Borrowing::giveBack);
        } catch (InterruptedException e) {
            throw interrupted(e);
        }
    }

    private static void giveBack(Connection unwanted) {
        try {
            unwanted.close();
        } catch (SQLException e) {
            LogFactory.getLog(Borrowing.class).debug("Could not give back a connection that came too late", e);
        }
    }

    /** A pool's own exception would only say that it was interrupted. */
    private static SQLException asTimeout(WheelTimeoutException timeout) {
        return new SQLTimeoutException("The deadline has passed", "HYT00", timeout);
    }
}

package dev.timerwheel.internal.client.jdbc;

import java.sql.Connection;
import java.sql.SQLException;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;

/**
 * Keeps a connection from going back into its pool. H2, for one, remembers a cancel that came too late, and fails the
 * next statement with the same text on that connection.
 */
final class Eviction {

    private static final Log LOG = LogFactory.getLog(Eviction.class);

    private Eviction() {}

    /** Closes a connection for good. Its user has finished with it, so nothing that goes wrong here is theirs. */
    static void evict(Connection connection) {
        try (connection) {
            if (!mark(connection)) {
                breakForAnyPool(connection);
            }
        } catch (SQLException | RuntimeException e) {
            // Expected after an abort.
            LOG.debug("While discarding a connection", e);
        }
    }

    /** Closes the socket of a connection that another thread may be using. */
    static void abort(Connection connection) {
        try {
            Drivers.abort(connection);
        } catch (SQLException | RuntimeException e) {
            LOG.warn("Could not abort a connection", e);
        }
    }

    /** Frees the pool's slot for a connection that nobody will close. */
    static void reclaim(Connection connection) {
        LOG.warn("A call timed out and never closed a connection that it had borrowed. Discarding that connection");
        abort(connection);
        evict(connection);
    }

    /** Has the pool drop the connection when it comes back. Returns false if the pool cannot be told so. */
    private static boolean mark(Connection connection) throws SQLException {
        return Libraries.HIKARI && Hikari.markEvicted(connection);
    }

    /** JDBC has no word for eviction, but pools drop a connection that has been aborted. */
    private static void breakForAnyPool(Connection connection) throws SQLException {
        try {
            // As the pool would. Some drivers commit when they are closed.
            if (!connection.getAutoCommit()) {
                connection.rollback();
            }
        } finally {
            connection.abort(Runnable::run);
        }
        // Some pools learn of it only from an exception that passes through them.
        connection.createStatement().close();
    }
}

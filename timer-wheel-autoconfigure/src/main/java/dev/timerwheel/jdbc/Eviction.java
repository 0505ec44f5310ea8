package dev.timerwheel.jdbc;

import com.zaxxer.hikari.pool.ProxyConnection;
import java.lang.reflect.Method;
import java.sql.Connection;
import java.sql.SQLException;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.springframework.util.ClassUtils;

/**
 * Keeps a connection from going back into its pool. H2, for one, remembers a cancel that came too late, and fails the
 * next statement with the same text on that connection.
 */
final class Eviction {

    private static final Log LOG = LogFactory.getLog(Eviction.class);

    private static final boolean HIKARI_PRESENT =
            ClassUtils.isPresent("com.zaxxer.hikari.pool.ProxyConnection", Eviction.class.getClassLoader());

    private Eviction() {}

    /** Closes a connection for good. Its user has finished with it, so nothing that goes wrong here is theirs. */
    static void evict(Connection connection) {
        try (connection) {
            if (!(HIKARI_PRESENT && markForHikari(connection))) {
                abort(connection);
            }
        } catch (SQLException | RuntimeException e) {
            // Expected after an abort.
            LOG.debug("While discarding a connection", e);
        }
    }

    /**
     * Does what Hikari's {@code evictConnection} does to a connection in use. That method needs the pool that lent it,
     * which a routing data source does not tell; called on another pool, it costs the lender that slot for good.
     */
    private static boolean markForHikari(Connection connection) {
        try {
            Connection lent =
                    connection instanceof ProxyConnection ? connection : connection.unwrap(ProxyConnection.class);
            Object entry = accessible(ProxyConnection.class, "getPoolEntry").invoke(lent);
            accessible(entry.getClass(), "markEvicted").invoke(entry);
            return true;
        } catch (SQLException | ReflectiveOperationException | RuntimeException e) {
            LOG.debug("Not a connection that Hikari can evict", e);
            return false;
        }
    }

    private static Method accessible(Class<?> type, String name) throws NoSuchMethodException {
        Method method = type.getDeclaredMethod(name);
        method.setAccessible(true);
        return method;
    }

    /** JDBC has no word for eviction, but pools drop a connection that has been aborted. */
    private static void abort(Connection connection) throws SQLException {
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

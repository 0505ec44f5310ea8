package dev.timerwheel.jdbc;

import com.zaxxer.hikari.HikariDataSource;
import java.sql.Connection;
import java.sql.SQLException;
import javax.sql.DataSource;
import org.apache.commons.logging.LogFactory;
import org.springframework.util.ClassUtils;

/**
 * Keeps a connection from going back into its pool. H2, for one, remembers a cancel that came too late, and fails the
 * next statement with the same text on that connection.
 */
final class Eviction {

    private static final boolean HIKARI_PRESENT =
            ClassUtils.isPresent("com.zaxxer.hikari.HikariDataSource", Eviction.class.getClassLoader());

    private Eviction() {}

    /** Closes a connection for good. Its user has finished with it, so nothing that goes wrong here is theirs. */
    static void evict(Connection connection, DataSource dataSource) {
        try (connection) {
            try {
                // As the pool would. Some drivers commit when they are closed.
                if (!connection.getAutoCommit()) {
                    connection.rollback();
                }
            } finally {
                if (HIKARI_PRESENT && dataSource.isWrapperFor(HikariDataSource.class)) {
                    dataSource.unwrap(HikariDataSource.class).evictConnection(connection);
                } else {
                    // JDBC has no word for eviction, but pools drop a connection that has been aborted.
                    connection.abort(Runnable::run);
                }
            }
        } catch (SQLException | RuntimeException e) {
            // Expected: closing makes the pool reset a connection that it no longer has.
            LogFactory.getLog(Eviction.class).debug("While discarding a connection", e);
        }
    }
}

package dev.timerwheel.internal.client.jdbc;

import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import org.jspecify.annotations.Nullable;

/** Internal. Stands before a borrowed connection. */
public abstract class WatchedConnection extends JdbcWrapper implements Connection {

    WatchedConnection() {}

    @Override
    public @Nullable PreparedStatement prepareStatement(@Nullable String sql) throws SQLException {
        return handler.prepare(sql, () -> handler.watch.connection.prepareStatement(sql));
    }

    @Override
    public void close() throws SQLException {
        handler.watch.close();
    }
}

package dev.timerwheel.internal.client.jdbc;

import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import org.jspecify.annotations.Nullable;

/** Internal. Stands before a prepared statement. */
public abstract class WatchedStatement extends JdbcWrapper implements PreparedStatement {

    WatchedStatement() {}

    @Override
    public void setLong(int index, long value) throws SQLException {
        if (handler.notesParameters()) {
            handler.noteParameter(index, value);
        }
        own().setLong(index, value);
    }

    @Override
    public void setString(int index, @Nullable String value) throws SQLException {
        if (handler.notesParameters()) {
            handler.noteParameter(index, value);
        }
        own().setString(index, value);
    }

    @Override
    public void setObject(int index, @Nullable Object value) throws SQLException {
        if (handler.notesParameters()) {
            handler.noteParameter(index, value);
        }
        // JdbcTemplate sets an untyped number this way, and no driver asks its server about one.
        handler.watch.call(value instanceof Number ? Rule.LOCAL : Rule.FETCH, own(), null, () -> {
            own().setObject(index, targetOf(value));
            return true;
        });
    }

    @Override
    public @Nullable ResultSet executeQuery() throws SQLException {
        return handler.rows(handler.<@Nullable ResultSet>execute(own()::executeQuery));
    }

    @Override
    public int executeUpdate() throws SQLException {
        Integer count = handler.execute(own()::executeUpdate);
        return count == null ? 0 : count;
    }

    @Override
    public void close() throws SQLException {
        handler.watch.cleanUp(Rule.DISCARD, own(), () -> {
            own().close();
            return true;
        });
    }

    private PreparedStatement own() {
        return (PreparedStatement) handler.target;
    }
}

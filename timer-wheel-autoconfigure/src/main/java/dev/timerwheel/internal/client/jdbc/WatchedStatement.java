package dev.timerwheel.internal.client.jdbc;

import java.lang.reflect.Constructor;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import net.ttddyy.dsproxy.proxy.ProxyJdbcObject;
import org.jspecify.annotations.Nullable;

/** Internal. Stands before a prepared statement. */
public abstract class WatchedStatement extends Front implements PreparedStatement, ProxyJdbcObject {

    private static final Constructor<?> SUBCLASS = generate(WatchedStatement.class);

    private final PreparedStatement statement;

    WatchedStatement(JdbcProxy handler) {
        super(handler);
        this.statement = (PreparedStatement) handler.target;
    }

    /** Has the subclass generated, so that the first query does not spend its limit on that. */
    static void prepare() {}

    static WatchedStatement of(JdbcProxy handler) {
        return (WatchedStatement) make(SUBCLASS, handler);
    }

    /** {@code JdbcTemplate} sets an untyped number this way, and no driver asks its server about one. */
    @Override
    public void setObject(int index, @Nullable Object value) throws SQLException {
        if (value instanceof Number) {
            statement.setObject(index, value);
            return;
        }
        handler.watch.call(Rule.FETCH, statement, () -> {
            statement.setObject(index, JdbcProxy.unwatched(value));
            return true;
        });
    }

    @Override
    public @Nullable ResultSet executeQuery() throws SQLException {
        ResultSet rows = handler.watch.<@Nullable ResultSet>call(handler.executing, statement, statement::executeQuery);
        return rows == null ? null : handler.rows(rows);
    }

    @Override
    public int executeUpdate() throws SQLException {
        return handler.watch.call(handler.executing, statement, statement::executeUpdate);
    }

    @Override
    public void close() throws SQLException {
        handler.watch.cleanUp(Rule.DISCARD, statement, () -> {
            statement.close();
            return true;
        });
    }
}

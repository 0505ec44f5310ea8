package dev.timerwheel.internal.client.jdbc;

import java.lang.reflect.Constructor;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import net.ttddyy.dsproxy.proxy.ProxyJdbcObject;
import org.jspecify.annotations.Nullable;

/** Internal. Stands before a borrowed connection. */
public abstract class WatchedConnection extends Front implements Connection, ProxyJdbcObject {

    private static final Constructor<?> SUBCLASS = generate(WatchedConnection.class);

    WatchedConnection(JdbcProxy handler) {
        super(handler);
    }

    /** Has the subclass generated, so that the first query does not spend its limit on that. */
    static void prepare() {}

    static WatchedConnection of(JdbcProxy handler) {
        return (WatchedConnection) make(SUBCLASS, handler);
    }

    @Override
    public @Nullable PreparedStatement prepareStatement(@Nullable String sql) throws SQLException {
        ConnectionWatch watch = handler.watch;
        Rule executing = sql == null ? Rule.EXECUTE : Rule.ofSql(sql);
        DriverCall<@Nullable PreparedStatement> call = () -> watch.connection.prepareStatement(sql);
        PreparedStatement own = handler.isLazy()
                ? JdbcProxy.<@Nullable PreparedStatement>borrowing(call)
                : watch.<@Nullable PreparedStatement>call(executing.toPrepare(), null, call);
        return own == null ? null : handler.prepared(own, executing);
    }

    @Override
    public void setAutoCommit(boolean on) throws SQLException {
        handler.watch.setAutoCommit(on);
    }

    @Override
    public void rollback() throws SQLException {
        handler.watch.rollback();
    }

    @Override
    public void close() throws SQLException {
        handler.watch.close();
    }
}

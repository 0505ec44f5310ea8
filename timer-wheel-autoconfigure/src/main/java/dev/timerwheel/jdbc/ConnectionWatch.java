package dev.timerwheel.jdbc;

import dev.timerwheel.Deadline;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.Set;
import java.util.concurrent.Executor;
import java.util.regex.Pattern;
import net.ttddyy.dsproxy.ConnectionInfo;
import net.ttddyy.dsproxy.listener.MethodExecutionContext;
import net.ttddyy.dsproxy.listener.MethodExecutionListener;
import net.ttddyy.dsproxy.proxy.ProxyConfig;
import net.ttddyy.dsproxy.proxy.ProxyJdbcObject;
import net.ttddyy.dsproxy.proxy.ResultSetProxyLogicFactory;
import net.ttddyy.dsproxy.proxy.jdk.JdkJdbcProxyFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.jdbc.datasource.ConnectionProxy;
import org.springframework.util.ClassUtils;

/**
 * Applies the calling thread's deadline to one borrowed connection, its statements and their result sets.
 *
 * <p>While the driver talks to the server, the deadline's interrupt is held. It would end no read on a platform thread;
 * on a virtual thread it would close the socket, and leave the server running the statement and the rollback failing.
 */
final class ConnectionWatch extends JdkJdbcProxyFactory implements MethodExecutionListener {

    private static final Set<String> FETCHES = Set.of("next", "last", "afterLast", "absolute", "relative");
    private static final Pattern ROLLBACK = Pattern.compile("\\s*rollback\\b[^;]*;?\\s*", Pattern.CASE_INSENSITIVE);
    private static final Set<String> MAY_BORROW =
            Set.of("createStatement", "prepareStatement", "prepareCall", "getMetaData");

    private static final boolean SPRING_JDBC_PRESENT = ClassUtils.isPresent(
            "org.springframework.jdbc.datasource.ConnectionProxy", ConnectionWatch.class.getClassLoader());

    private final Executor cancelExecutor;

    // Owned by the thread that uses the connection. Others may only cancel or abort, outside any deadline.
    private @Nullable MethodExecutionContext call;
    private Deadline.@Nullable Registration shield;
    private @Nullable Execution execution;

    /** The pool's own connection, once a cancel may still be on its way to it. */
    private @Nullable Connection tainted;

    private ConnectionWatch(Executor cancelExecutor) {
        this.cancelExecutor = cancelExecutor;
    }

    static Connection watch(Connection connection, Executor cancelExecutor) {
        if (isWatched(connection)) {
            return connection;
        }
        ConnectionWatch watch = new ConnectionWatch(cancelExecutor);
        ProxyConfig config = ProxyConfig.Builder.create()
                .jdbcProxyFactory(watch)
                .methodListener(watch)
                .resultSetProxyLogicFactory(ResultSetProxyLogicFactory.DEFAULT)
                .build();
        return watch.createConnection(connection, new ConnectionInfo(), config);
    }

    static Connection unwatched(Connection connection) {
        return isWatched(connection) ? (Connection) ((ProxyJdbcObject) connection).getTarget() : connection;
    }

    /** Outside a deadline, rows are read from the pool's own result set, at no cost. */
    @Override
    public ResultSet createResultSet(ResultSet rows, ConnectionInfo info, ProxyConfig config) {
        return execution != null || Deadline.current().orElse(null) != null
                ? super.createResultSet(rows, info, config)
                : rows;
    }

    @Override
    public void beforeMethod(MethodExecutionContext context) {
        Object target = context.getTarget();
        String method = context.getMethod().getName();
        Deadline scope = Deadline.current().orElse(null);
        if (scope != null && !method.equals("cancel") && !method.equals("abort")) {
            try {
                guard(scope, context, target, method);
            } catch (SQLException e) {
                throwUndeclared(e);
            }
        }
        if (tainted != null && target instanceof Connection && method.equals("close")) {
            Eviction.evict(unwatched(tainted));
            tainted = null;
        }
    }

    private void guard(Deadline scope, MethodExecutionContext context, Object target, String method)
            throws SQLException {
        if (SPRING_JDBC_PRESENT && target instanceof ConnectionProxy && MAY_BORROW.contains(method)) {
            // A lazy connection waits for the pool here, and only the interrupt ends that wait.
            Execution.refuseIfExpired(scope);
            return;
        }
        boolean runs = runsStatement(target, method);
        if (runs && !isRollback(context.getMethodArgs())) {
            Statement statement = target instanceof ResultSet rows ? rows.getStatement() : (Statement) target;
            execution = Execution.begin(scope, statement, cancelExecutor);
        }
        if (runs || target instanceof Connection || method.equals("close")) {
            shield = Deadline.holdInterrupt();
            call = context;
        }
    }

    @Override
    public void afterMethod(MethodExecutionContext context) {
        Deadline.Registration held = shield;
        if (context != call || held == null) {
            return;
        }
        Execution ended = execution;
        call = null;
        shield = null;
        execution = null;
        try {
            if (ended != null && !ended.end(context.getThrown())) {
                tainted = ended.connection();
            }
        } finally {
            held.close();
        }
    }

    private static boolean isWatched(Connection connection) {
        return connection instanceof ProxyJdbcObject proxy
                && proxy.getProxyConfig().getJdbcProxyFactory() instanceof ConnectionWatch;
    }

    private static boolean runsStatement(Object target, String method) {
        return target instanceof ResultSet
                ? FETCHES.contains(method)
                : method.startsWith("execute") || method.equals("getMoreResults");
    }

    private static boolean isRollback(Object @Nullable [] arguments) {
        return arguments != null
                && arguments.length > 0
                && arguments[0] instanceof String sql
                && ROLLBACK.matcher(sql).matches();
    }

    /** The listener cannot declare the exception, but the JDBC method that it leaves through does. */
    @SuppressWarnings("unchecked")
    private static <E extends Exception> void throwUndeclared(SQLException e) throws E {
        throw (E) e;
    }
}

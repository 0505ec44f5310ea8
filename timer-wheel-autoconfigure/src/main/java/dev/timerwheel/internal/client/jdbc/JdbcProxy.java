package dev.timerwheel.internal.client.jdbc;

import dev.timerwheel.Deadline;
import java.lang.reflect.Constructor;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.lang.reflect.Proxy;
import java.sql.Blob;
import java.sql.Clob;
import java.sql.Connection;
import java.sql.DatabaseMetaData;
import java.sql.ParameterMetaData;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import net.ttddyy.dsproxy.proxy.ProxyConfig;
import net.ttddyy.dsproxy.proxy.ProxyJdbcObject;
import org.jspecify.annotations.Nullable;
import org.springframework.cglib.proxy.Dispatcher;
import org.springframework.cglib.proxy.MethodInterceptor;
import org.springframework.cglib.proxy.MethodProxy;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/**
 * Stands before one JDBC object: makes each call under its {@link Rule}, and puts a proxy before what it returns if that
 * can reach the server too.
 *
 * <p>Connections and statements are datasource-proxy's {@link ProxyJdbcObject}s. Its listeners are not used, since they
 * can neither replace a result nor skip a call, and never see metadata or large objects.
 */
final class JdbcProxy implements InvocationHandler, MethodInterceptor, Dispatcher {

    private static final ProxyConfig CONFIG = ProxyConfig.Builder.create().build();
    private static final Map<Class<?>, Constructor<?>> CONSTRUCTORS = new ConcurrentHashMap<>();
    private static final Map<Class<?>, Class<?>[]> INTERFACES = new ConcurrentHashMap<>();

    final ConnectionWatch watch;

    /** The pool's own statement that a cancel goes to, if this object belongs to one. */
    final @Nullable Statement statement;

    final Object target;

    /** What executing the prepared text counts as. */
    Rule executing = Rule.EXECUTE;

    private final @Nullable JdbcProxy parent;

    private @Nullable Object proxy;
    private @Nullable WatchedRows latestRows;

    private JdbcProxy(ConnectionWatch watch, Object target, @Nullable JdbcProxy parent) {
        this.watch = watch;
        this.target = target;
        this.parent = parent;
        this.statement = target instanceof Statement own ? own : parent == null ? null : parent.statement;
    }

    static Connection watch(Connection connection, Rescuers rescuers) {
        if (connection instanceof WatchedConnection) {
            return connection;
        }
        JdbcProxy handler = new JdbcProxy(new ConnectionWatch(connection, rescuers), connection, null);
        Connection watched = WatchedConnection.of(handler);
        handler.proxy = watched;
        return watched;
    }

    /** Returns what one of our proxies stands before, and anything else as it is. */
    static @Nullable Object unwatched(@Nullable Object value) {
        JdbcProxy handler = handlerOf(value);
        return handler == null ? value : handler.target;
    }

    static @Nullable Object invokeOn(Object target, Method method, @Nullable Object @Nullable [] arguments)
            throws SQLException {
        try {
            return method.invoke(target, arguments);
        } catch (InvocationTargetException e) {
            if (e.getTargetException() instanceof SQLException failure) {
                throw failure;
            }
            ReflectionUtils.rethrowRuntimeException(e.getTargetException());
            throw new IllegalStateException(e);
        } catch (IllegalAccessException e) {
            throw new IllegalStateException(e);
        }
    }

    @Override
    public Object loadObject() {
        return target;
    }

    @Override
    public @Nullable Object intercept(Object self, Method method, @Nullable Object[] arguments, MethodProxy unused)
            throws SQLException {
        return invoke(self, method, arguments);
    }

    @Override
    public @Nullable Object invoke(Object self, Method method, @Nullable Object @Nullable [] arguments)
            throws SQLException {
        for (int i = 0; arguments != null && i < arguments.length; i++) {
            // A driver casts the large objects and arrays that it is given to its own classes.
            arguments[i] = unwatched(arguments[i]);
        }
        if (method.getDeclaringClass() == ProxyJdbcObject.class) {
            return method.getName().equals("getTarget") ? target : CONFIG;
        }
        Object first = arguments == null || arguments.length == 0 ? null : arguments[0];
        Rule rule = ruleOf(method, first);
        if (rule == Rule.LOCAL) {
            return watched(method, first, invokeOn(target, method, arguments));
        }
        DriverCall<@Nullable Object> call = () -> invokeOn(target, method, arguments);
        if (parent == null && mayBorrow(method)) {
            return watched(method, first, borrowing(call));
        }
        // A rollback to a savepoint promises that the rest of the transaction lives on, so its failure counts.
        if ((rule == Rule.BOUNDED || rule == Rule.DISCARD)
                && method.getReturnType() == void.class
                && !method.getName().equals("rollback")) {
            watch.cleanUp(rule, statement, call);
            return null;
        }
        return watched(method, first, watch.call(rule, statement, call));
    }

    /** Watches what {@code getObject} returned, if it is a cursor or a large object. */
    @Nullable
    Object watchedValue(@Nullable Object value, @Nullable Class<?> asked) {
        if (value == null
                || value instanceof String
                || value instanceof Number
                || (asked != null && !asked.isInterface())) {
            return value;
        }
        if (value instanceof ResultSet rows) {
            return rows(rows);
        }
        return value instanceof Blob || value instanceof Clob ? handle(value) : value;
    }

    /** Keeps a handle's own interfaces. Outside a deadline it is not proxied, so even a cast to its class works. */
    Object handle(Object value) {
        if (Deadline.current().isEmpty()) {
            return value;
        }
        Object stream = WatchedStreams.watch(value, watch);
        if (stream != null) {
            return stream;
        }
        return Proxy.newProxyInstance(
                value.getClass().getClassLoader(),
                INTERFACES.computeIfAbsent(value.getClass(), JdbcProxy::publicInterfaces),
                new JdbcProxy(watch, value, this));
    }

    PreparedStatement prepared(PreparedStatement own, Rule executing) {
        JdbcProxy handler = new JdbcProxy(watch, own, this);
        handler.executing = executing;
        PreparedStatement watched = WatchedStatement.of(handler);
        handler.proxy = watched;
        return watched;
    }

    /** Returns whether making a statement may borrow the real connection. */
    boolean isLazy() {
        return Libraries.SPRING_JDBC && SpringDataSources.isLazy(watch.connection);
    }

    private Rule ruleOf(Method method, @Nullable Object first) throws SQLException {
        Rule rule = Rule.of(method);
        if (rule == Rule.EXECUTE) {
            if (method.getName().endsWith("Batch") && watch.connection.getAutoCommit()) {
                return Rule.AUTO_COMMITTED_BATCH;
            }
            return first instanceof String sql ? Rule.ofSql(sql) : executing;
        }
        return rule == Rule.REQUEST && method.getName().startsWith("prepare") && first instanceof String sql
                ? Rule.ofSql(sql).toPrepare()
                : rule;
    }

    private boolean mayBorrow(Method method) {
        Class<?> type = method.getReturnType();
        return (Statement.class.isAssignableFrom(type) || type == DatabaseMetaData.class) && isLazy();
    }

    @SuppressWarnings("try") // a registration does its work by being open
    static <T extends @Nullable Object> T borrowing(DriverCall<T> call) throws SQLException {
        Deadline deadline = Deadline.current().orElse(null);
        if (deadline == null) {
            return call.call();
        }
        try (var held = Deadline.holdInterrupt()) {
            return Borrowing.interruptibly(deadline, call);
        }
    }

    private @Nullable Object watched(Method method, @Nullable Object first, @Nullable Object result) {
        Class<?> type = method.getReturnType();
        if (result == null || type.isPrimitive() || type == String.class) {
            return result;
        }
        if (type == ResultSet.class) {
            return rows((ResultSet) result);
        }
        if (type == Connection.class) {
            return parent == null ? proxy : parent.watched(method, null, result);
        }
        if (Statement.class.isAssignableFrom(type)) {
            return statement(type, first, result);
        }
        if (type == DatabaseMetaData.class) {
            return new JdbcProxy(watch, result, this).as(type);
        }
        if (type == Object.class) {
            return method.getName().equals("getObject") ? watchedValue(result, null) : result;
        }
        boolean isHandle =
                Rule.HANDLES.contains(type) || type == ResultSetMetaData.class || type == ParameterMetaData.class;
        // An array that the caller made is in memory, and may go into a struct, where we could not unwrap it.
        return isHandle && !method.getName().equals("createArrayOf") ? handle(result) : result;
    }

    private Object statement(Class<?> type, @Nullable Object sql, Object result) {
        if (parent != null && parent.target instanceof Statement) {
            return Objects.requireNonNull(parent.proxy);
        }
        Rule rule = sql instanceof String text ? Rule.ofSql(text) : Rule.EXECUTE;
        if (type == PreparedStatement.class) {
            return prepared((PreparedStatement) result, rule);
        }
        JdbcProxy handler = new JdbcProxy(watch, result, this);
        handler.executing = rule;
        return handler.as(type);
    }

    /** Gives the same result the same proxy, as some callers keep results by identity. */
    ResultSet rows(ResultSet rows) {
        WatchedRows watched = latestRows;
        if (watched == null || !watched.standsBefore(rows)) {
            watched = WatchedRows.of(new JdbcProxy(watch, rows, this));
            latestRows = watched;
        }
        return watched;
    }

    private Object as(Class<?> type) {
        try {
            Object made =
                    CONSTRUCTORS.computeIfAbsent(type, JdbcProxy::constructorOf).newInstance(this);
            proxy = made;
            return made;
        } catch (ReflectiveOperationException e) {
            throw new IllegalStateException(e);
        }
    }

    /** Kept, since {@code Proxy} is slow to find the class for more than one interface. */
    private static Constructor<?> constructorOf(Class<?> type) {
        Object sample = Proxy.newProxyInstance(
                JdbcProxy.class.getClassLoader(),
                new Class<?>[] {ProxyJdbcObject.class, type},
                (self, method, arguments) -> null);
        return sample.getClass().getConstructors()[0];
    }

    private static @Nullable JdbcProxy handlerOf(@Nullable Object value) {
        if (value instanceof Front front) {
            return front.handler;
        }
        return value instanceof Proxy && Proxy.getInvocationHandler(value) instanceof JdbcProxy handler
                ? handler
                : null;
    }

    private static Class<?>[] publicInterfaces(Class<?> type) {
        return ClassUtils.getAllInterfacesForClassAsSet(type).stream()
                .filter(face -> Modifier.isPublic(face.getModifiers()) && !face.isSealed())
                .toArray(Class<?>[]::new);
    }
}

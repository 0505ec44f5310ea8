package dev.timerwheel.internal.client.jdbc;

import dev.timerwheel.Deadline;
import java.io.Closeable;
import java.io.IOException;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.sql.Array;
import java.sql.Blob;
import java.sql.Clob;
import java.sql.Connection;
import java.sql.DatabaseMetaData;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.sql.Wrapper;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;
import org.springframework.cglib.proxy.Dispatcher;
import org.springframework.cglib.proxy.MethodInterceptor;
import org.springframework.cglib.proxy.MethodProxy;
import org.springframework.util.ReflectionUtils;

/** Makes each call of one JDBC object under its {@link Rule}, and wraps what it returns if that can reach the server too. */
final class JdbcProxy implements MethodInterceptor, Dispatcher {

    /** Enough to tell two batches apart. */
    private static final int MOST_PARAMETERS = 512;

    final ConnectionWatch watch;
    final Object target;

    /** The pool's own statement that a cancel goes to, if this object belongs to one. */
    final @Nullable Statement statement;

    /** What the statement is to run, or what has made this result. */
    @Nullable
    Execution execution;

    /** What executing the prepared text counts as. */
    private Rule executing = Rule.EXECUTE;

    private final @Nullable JdbcProxy parent;

    private @Nullable Object wrapper;
    private @Nullable JdbcProxy latestRows;
    private boolean executed;

    private JdbcProxy(ConnectionWatch watch, Object target, @Nullable JdbcProxy parent) {
        this.watch = watch;
        this.target = target;
        this.parent = parent;
        this.statement = target instanceof Statement own ? own : parent == null ? null : parent.statement;
    }

    /** @param declared what the data source promises to return, which for Druid is a class */
    static Connection watch(ConnectionWatch watch, Class<?> declared) {
        JdbcProxy handler = new JdbcProxy(watch, watch.connection, null);
        Object wrapper = declared.isInterface() ? JdbcWrapper.around(handler) : JdbcWrapper.subclassAround(handler);
        handler.wrapper = wrapper;
        return (Connection) wrapper;
    }

    static boolean setsParameter(Method method) {
        return PreparedStatement.class.isAssignableFrom(method.getDeclaringClass())
                && method.getName().startsWith("set")
                && method.getParameterCount() >= 2;
    }

    static @Nullable Object invokeOn(Object target, Method method, @Nullable Object[] arguments) throws SQLException {
        try {
            return method.invoke(target, arguments);
        } catch (InvocationTargetException e) {
            if (e.getTargetException() instanceof SQLException failure) {
                throw failure;
            }
            if (e.getTargetException() instanceof IOException failure) {
                throw new StreamFailure(failure);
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
            throws SQLException, IOException {
        for (int i = 0; i < arguments.length; i++) {
            // A driver casts the large objects and arrays that it is given to its own classes.
            arguments[i] = JdbcWrapper.targetOf(arguments[i]);
        }
        Object first = arguments.length == 0 ? null : arguments[0];
        if (first == ConnectionWatch.class) {
            return method.getName().equals("unwrap") ? watch : true;
        }
        if (notesParameters() && setsParameter(method)) {
            noteParameter(first, arguments[1]);
        }
        try {
            return wrap(method, invoke(method, first, () -> invokeOn(target, method, arguments)));
        } catch (SQLException e) {
            if (e instanceof StreamFailure && e.getCause() instanceof IOException own) {
                throw own;
            }
            if (target instanceof Closeable && !(target instanceof Wrapper)) {
                throw new IOException(e.getMessage(), e);
            }
            throw e;
        }
    }

    /** Runs the prepared text. */
    <T extends @Nullable Object> @Nullable T execute(DriverCall<T> call) throws SQLException {
        return execute(executing, call);
    }

    @Nullable
    PreparedStatement prepare(@Nullable String sql, DriverCall<@Nullable PreparedStatement> call) throws SQLException {
        Rule rule = sql == null ? Rule.EXECUTE : Rule.ofSql(sql);
        Execution text = sql == null ? null : new Execution(sql, null);
        PreparedStatement own = isLazy()
                ? Borrowing.<@Nullable PreparedStatement>interruptibly(call)
                : watch.<@Nullable PreparedStatement>send(rule.toPrepare(), null, rule.refuses() ? text : null, call);
        if (own == null) {
            return null;
        }
        JdbcProxy handler = child(own);
        handler.executing = rule;
        // Outside a timed call nobody should pay for noting the parameters.
        handler.execution = sql != null && watch.isInTimedCall() ? new Execution(sql, new ArrayList<>()) : text;
        return (PreparedStatement) handler.wrapper;
    }

    boolean notesParameters() {
        return execution != null && execution.parameters() != null;
    }

    void noteParameter(@Nullable Object index, @Nullable Object value) {
        if (executed && execution != null) {
            executed = false;
            execution = new Execution(execution.sql(), new ArrayList<>());
        }
        List<@Nullable Object> parameters = execution == null ? null : execution.parameters();
        if (parameters != null && parameters.size() < MOST_PARAMETERS) {
            parameters.add(index);
            parameters.add(value);
        }
    }

    /** Gives the same result the same wrapper, as some callers keep results by identity. */
    @SuppressWarnings("ReferenceEquality") // a pool's result may compare by what it wraps
    @Nullable
    ResultSet rows(@Nullable ResultSet rows) {
        if (rows == null) {
            return null;
        }
        if (latestRows == null || latestRows.target != rows) {
            latestRows = child(rows);
            latestRows.execution = execution;
        }
        return (ResultSet) latestRows.wrapper;
    }

    /** Wraps what {@code getObject} returned, if it is a cursor or a large object. */
    @Nullable
    Object value(@Nullable Object value, @Nullable Class<?> asked) {
        if (value == null || value instanceof String || value instanceof Number) {
            return value;
        }
        if (value instanceof ResultSet rows && (asked == null || asked.isInterface())) {
            return rows(rows);
        }
        return value instanceof Blob || value instanceof Clob || value instanceof Array ? handle(value) : value;
    }

    /**
     * Watches a value that may go to the server, and keeps its class. Only PostgreSQL's are known to bear a subclass; what
     * the others do is stopped as {@link ConnectionWait} finds it.
     */
    Object handle(Object value) {
        if (Deadline.current().isEmpty()) {
            return value;
        }
        Class<?> type = value.getClass();
        if (type.getName().startsWith("org.postgresql.")
                && JdbcWrapper.targetOf(value) == value
                && (type.getModifiers() & (Modifier.PUBLIC | Modifier.FINAL)) == Modifier.PUBLIC) {
            return JdbcWrapper.subclassAround(new JdbcProxy(watch, value, this));
        }
        if (!(value instanceof Wrapper)) {
            // Not metadata, which the others have in memory. A reader of the JDK's has the driver's object beneath it.
            watch.expose(target instanceof Wrapper ? value : target);
        }
        return value;
    }

    private @Nullable Object invoke(Method method, @Nullable Object first, DriverCall<@Nullable Object> call)
            throws SQLException {
        Rule rule = Rule.of(method);
        if (first instanceof Executor executor
                && method.getName().equals("abort")
                && MySqlSession.of(watch.connection) != null) {
            // The drivers' own may wait for the statement that it is meant to end.
            executor.execute(() -> Eviction.abort(watch.connection));
            return null;
        }
        if (rule == Rule.LOCAL
                || (Rule.EXPOSING.contains(method.getName())
                        && Deadline.current().isEmpty())) {
            return call.call();
        }
        if (parent == null) {
            return invokeOnConnection(rule, method, first, call);
        }
        if (rule.executes() && target instanceof Statement) {
            if (first instanceof String sql) {
                execution = new Execution(sql, List.of());
                return execute(Rule.ofSql(sql), call);
            }
            execution = target instanceof PreparedStatement ? execution : null;
            return execute(rule == Rule.BATCH ? rule : executing, call);
        }
        return call(rule, method, call);
    }

    private @Nullable Object invokeOnConnection(
            Rule rule, Method method, @Nullable Object first, DriverCall<@Nullable Object> call) throws SQLException {
        String name = method.getName();
        Class<?> result = method.getReturnType();
        if (PreparedStatement.class.isAssignableFrom(result)) {
            return prepare((String) first, () -> (PreparedStatement) call.call());
        }
        if ((result == Statement.class || result == DatabaseMetaData.class) && isLazy()) {
            return Borrowing.<@Nullable Object>interruptibly(call);
        }
        if (name.endsWith("Savepoint") || (name.equals("rollback") && rule != Rule.ROLLBACK)) {
            return watch.transaction.<@Nullable Object>savepoint(rule, name, first, call);
        }
        if (name.equals("close")) {
            watch.close();
        } else if (name.equals("setAutoCommit")) {
            watch.transaction.setAutoCommit(Boolean.TRUE.equals(first), call);
        } else if (rule == Rule.ROLLBACK) {
            watch.transaction.rollback(call);
        } else {
            // With the driver's own connection the application may write.
            return call(Rule.EXPOSING.contains(name) ? Rule.EXECUTE : rule, method, call);
        }
        return null;
    }

    private @Nullable Object call(Rule rule, Method method, DriverCall<@Nullable Object> call) throws SQLException {
        if ((rule == Rule.BOUNDED || rule == Rule.DISCARD) && method.getReturnType() == void.class) {
            watch.cleanUp(rule, statement, call);
            return null;
        }
        return watch.<@Nullable Object>call(rule, statement, null, call);
    }

    private <T extends @Nullable Object> @Nullable T execute(Rule rule, DriverCall<T> call) throws SQLException {
        executed = true;
        if (rule != Rule.ROLLBACK) {
            return watch.call(rule, statement, execution, call);
        }
        List<@Nullable T> result = new ArrayList<>(1);
        watch.transaction.rollback(() -> result.add(call.call()));
        return result.isEmpty() ? null : result.get(0);
    }

    private @Nullable Object wrap(Method method, @Nullable Object result) {
        Class<?> type = method.getReturnType();
        if (result == null
                || type.isPrimitive()
                || type == String.class
                || (result instanceof JdbcWrapper own && own.handler.watch == watch)) {
            return result;
        }
        if (Rule.EXPOSING.contains(method.getName())) {
            watch.expose(result);
            return result;
        }
        if (type == ResultSet.class) {
            return rows((ResultSet) result);
        }
        if (type == Connection.class && parent != null) {
            return parent.parent == null ? parent.wrapper : parent.wrap(method, result);
        }
        if (type == Statement.class && parent != null && parent.target instanceof Statement) {
            return parent.wrapper;
        }
        if (type == Statement.class || type == DatabaseMetaData.class) {
            return child(result).wrapper;
        }
        if (type == Object.class) {
            return method.getName().equals("getObject") ? value(result, null) : result;
        }
        // An array that the caller made is in memory, and may go into a struct, where we could not unwrap it.
        return Rule.HANDLES.contains(type) && !method.getName().equals("createArrayOf") ? handle(result) : result;
    }

    /** Returns whether making a statement may borrow the real connection. */
    private boolean isLazy() {
        return Libraries.SPRING_JDBC && SpringDataSources.isLazy(watch.connection);
    }

    private JdbcProxy child(Object own) {
        JdbcProxy handler = new JdbcProxy(watch, own, this);
        handler.wrapper = JdbcWrapper.around(handler);
        return handler;
    }

    /** Carries the failure of a large object's stream through the watch. */
    private static final class StreamFailure extends SQLException {

        private static final long serialVersionUID = 1;

        StreamFailure(IOException cause) {
            super(cause);
        }
    }
}

package dev.timerwheel.internal.client.jdbc;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.Reader;
import java.io.Writer;
import java.lang.reflect.Method;
import java.sql.Array;
import java.sql.Blob;
import java.sql.Clob;
import java.sql.Connection;
import java.sql.DatabaseMetaData;
import java.sql.NClob;
import java.sql.ParameterMetaData;
import java.sql.Ref;
import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.sql.SQLXML;
import java.sql.Statement;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** What a deadline does to a JDBC method. A method that is not known to stay in the driver is at least bounded. */
enum Rule {

    /** Never reaches the server, or is meant for another thread. */
    LOCAL,

    /** Runs a statement, or may write without one: refused after the deadline, cancelled at it, aborted after the grace. */
    EXECUTE,

    /** The same for a batch, of which no later part may commit after a cancel. */
    BATCH,

    /** The same for what writes nothing, such as a query of the metadata. */
    REQUEST,

    /** A request that seldom leaves the driver and is made too often to allocate for, so the interrupt is not held. */
    FETCH,

    /** Closes a result, which may first read all of its rows. Cancelled and aborted, but never refused. */
    DISCARD,

    /** Clean-up or a setting: never refused or cancelled, but aborted after the grace. */
    BOUNDED,

    /** Bounded too, and ends the transaction. */
    ROLLBACK,

    /** Once it is sent it is never cancelled, and has a grace of its own. */
    COMMIT;

    /** Values that may be no more than a handle to something on the server. */
    static final Set<Class<?>> HANDLES = Set.of(
            Blob.class,
            Clob.class,
            NClob.class,
            SQLXML.class,
            Array.class,
            Ref.class,
            InputStream.class,
            OutputStream.class,
            Reader.class,
            Writer.class,
            ResultSetMetaData.class,
            ParameterMetaData.class);

    /** The methods that hand out an object of the driver's, with which the application can send anything. */
    static final Set<String> EXPOSING = Set.of("unwrap", "getCopyAPI", "getLargeObjectAPI");

    private static final Set<String> ALWAYS_LOCAL = Set.of(
            "cancel",
            "cancelQuery",
            "abort",
            "isClosed",
            "isWrapperFor",
            "clearWarnings",
            "getConnection",
            "getAutoCommit");

    private static final Pattern ENDS_OR_RELEASES = Pattern.compile(
            "\\s*(?:(commit)|(rollback(?![^;]*\\bto\\b))|rollback|release|reset|discard|unlock|use|set(?!\\s+statement)"
                    + "|select\\s+(?:pg_advisory_unlock\\w*|release_lock|set_config)(?=\\s*\\())\\b[^;]*;?\\s*",
            Pattern.CASE_INSENSITIVE);

    private static final Map<Method, Rule> DECIDED = new ConcurrentHashMap<>();

    boolean refuses() {
        return executes() || this == REQUEST || this == FETCH;
    }

    boolean executes() {
        return this == EXECUTE || this == BATCH;
    }

    /** Returns the rule for preparing a text that is executed under this one. */
    Rule toPrepare() {
        return this == EXECUTE ? REQUEST : BOUNDED;
    }

    static Rule of(Method method) {
        Rule rule = DECIDED.get(method);
        return rule != null ? rule : DECIDED.computeIfAbsent(method, Rule::decide);
    }

    /** Returns the rule for executing this text. Releasing a lock or resetting the session is never refused. */
    static Rule ofSql(String sql) {
        if (isOrdinary(sql)) {
            return EXECUTE;
        }
        Matcher match = ENDS_OR_RELEASES.matcher(sql);
        if (!match.matches()) {
            return EXECUTE;
        }
        return match.group(1) != null ? COMMIT : match.group(2) != null ? ROLLBACK : BOUNDED;
    }

    /** Rules out most statements by a few letters, which is much cheaper than the pattern. */
    static boolean isOrdinary(String sql) {
        if (startsWith(sql, 0, "select ")) {
            return !startsWith(sql, 7, "pg_adv") && !startsWith(sql, 7, "release_") && !startsWith(sql, 7, "set_");
        }
        return startsWith(sql, 0, "insert") || startsWith(sql, 0, "update") || startsWith(sql, 0, "delete");
    }

    private static boolean startsWith(String sql, int offset, String word) {
        return sql.regionMatches(true, offset, word, 0, word.length());
    }

    private static Rule decide(Method method) {
        Class<?> type = method.getDeclaringClass();
        String name = method.getName();
        boolean mayFail = Stream.of(method.getExceptionTypes())
                .anyMatch(thrown -> SQLException.class.isAssignableFrom(thrown) || thrown == IOException.class);
        if (!mayFail || ALWAYS_LOCAL.contains(name)) {
            return LOCAL;
        }
        if (EXPOSING.contains(name)) {
            return REQUEST;
        }
        if (Connection.class.isAssignableFrom(type)) {
            return ofConnection(method);
        }
        if (Statement.class.isAssignableFrom(type)) {
            return ofStatement(method);
        }
        if (ResultSet.class.isAssignableFrom(type)) {
            return ofRows(method);
        }
        if (DatabaseMetaData.class.isAssignableFrom(type)) {
            return method.getReturnType() == ResultSet.class ? REQUEST : BOUNDED;
        }
        if (ResultSetMetaData.class.isAssignableFrom(type) || ParameterMetaData.class.isAssignableFrom(type)) {
            // PostgreSQL looks the others up in its catalog.
            return name.matches("getColumn(Count|Label|Name)|getParameterCount") ? LOCAL : FETCH;
        }
        return ofHandle(method);
    }

    private static Rule ofConnection(Method method) {
        return switch (method.getName()) {
            case "commit" -> COMMIT;
            case "rollback" -> method.getParameterCount() == 0 ? ROLLBACK : BOUNDED;
            case "prepareStatement", "prepareCall", "setSavepoint" -> REQUEST;
            case "createBlob", "createClob", "createNClob", "createSQLXML", "createArrayOf", "createStruct" -> REQUEST;
            default -> BOUNDED;
        };
    }

    private static Rule ofStatement(Method method) {
        String name = method.getName();
        if (name.startsWith("execute")) {
            return name.endsWith("Batch") ? BATCH : EXECUTE;
        }
        return switch (name) {
            case "close" -> DISCARD;
            case "getMoreResults", "getObject" -> REQUEST;
            case "addBatch", "clearBatch", "clearParameters", "wasNull", "getFetchSize", "setFetchSize" -> LOCAL;
            default -> method.getDeclaringClass() == Statement.class ? BOUNDED : ofValue(method);
        };
    }

    private static Rule ofRows(Method method) {
        return switch (method.getName()) {
            case "close" -> DISCARD;
            case "next", "isLast", "isAfterLast", "isBeforeFirst" -> FETCH;
            case "previous", "first", "last", "beforeFirst", "afterLast", "absolute", "relative" -> REQUEST;
            case "refreshRow", "moveToInsertRow", "getObject" -> REQUEST;
            case "insertRow", "updateRow", "deleteRow" -> EXECUTE;
            case "getWarnings", "getCursorName", "moveToCurrentRow", "cancelRowUpdates" -> BOUNDED;
            default -> ofValue(method);
        };
    }

    /** For what gets or sets a column or a parameter. */
    private static Rule ofValue(Method method) {
        if (Stream.concat(Stream.of(method.getReturnType()), Stream.of(method.getParameterTypes()))
                .anyMatch(HANDLES::contains)) {
            return REQUEST;
        }
        // The object may be a handle, or of a type that the driver has to look up.
        return method.getName().endsWith("Object") ? FETCH : LOCAL;
    }

    /** For a large object, its stream or an array. */
    private static Rule ofHandle(Method method) {
        String name = method.getName();
        if (name.equals("free") || name.equals("close")) {
            return BOUNDED;
        }
        if (name.matches("read|write|available")
                && method.getParameterCount() == (name.equals("write") ? 1 : 0)
                && Stream.of(method.getParameterTypes()).allMatch(Class::isPrimitive)) {
            // A single byte is nearly always buffered.
            return FETCH;
        }
        return name.matches("set.*|write|flush|truncate") ? EXECUTE : REQUEST;
    }
}

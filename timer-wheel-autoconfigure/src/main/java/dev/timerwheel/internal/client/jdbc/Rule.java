package dev.timerwheel.internal.client.jdbc;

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
import java.sql.SQLXML;
import java.sql.Statement;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** What a deadline does to a JDBC method. A method that is not known to stay in the driver is at least bounded. */
enum Rule {

    /** Never reaches the server, or is meant for another thread. */
    LOCAL,

    /** Runs a statement: refused after the deadline, cancelled at it, and aborted after the grace. */
    EXECUTE,

    /** The same for a batch whose parts commit one by one, so that none of them may run after a cancel. */
    AUTO_COMMITTED_BATCH,

    /** The same for work that is no execution of the caller's statement, which some drivers cancel in another way. */
    REQUEST,

    /** A request that seldom leaves the driver and is made too often to allocate for, so the interrupt is not held. */
    FETCH,

    /** Closes a result, which may first read all of its rows. Cancelled and aborted, but never refused. */
    DISCARD,

    /** Clean-up or a setting: never refused or cancelled, but aborted after the grace. */
    BOUNDED,

    /** Becomes a rollback after the deadline. Once sent it is never cancelled, and has a grace of its own. */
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
            Writer.class);

    private static final Set<String> ALWAYS_LOCAL =
            Set.of("cancel", "abort", "isClosed", "unwrap", "isWrapperFor", "clearWarnings", "getConnection");

    private static final Pattern ENDS_TRANSACTION =
            Pattern.compile("\\s*(?:(commit)|rollback)\\b[^;]*;?\\s*", Pattern.CASE_INSENSITIVE);

    private static final Map<Method, Rule> DECIDED = new ConcurrentHashMap<>();

    boolean refuses() {
        return this == EXECUTE || this == AUTO_COMMITTED_BATCH || this == REQUEST || this == FETCH;
    }

    boolean cancels() {
        return refuses() || this == DISCARD;
    }

    /** Returns the rule for preparing a text that is executed under this one. Ending a transaction is never refused. */
    Rule toPrepare() {
        return this == EXECUTE ? REQUEST : BOUNDED;
    }

    static Rule of(Method method) {
        Rule rule = DECIDED.get(method);
        return rule != null ? rule : DECIDED.computeIfAbsent(method, Rule::decide);
    }

    /** Returns the rule for executing this text. */
    static Rule ofSql(String sql) {
        // Most statements are ruled out by their first letter, which is much cheaper than the pattern.
        char first = sql.isEmpty() ? ' ' : Character.toLowerCase(sql.charAt(0));
        if (first != 'c' && first != 'r' && !Character.isWhitespace(first)) {
            return EXECUTE;
        }
        var end = ENDS_TRANSACTION.matcher(sql);
        if (!end.matches()) {
            return EXECUTE;
        }
        return end.group(1) != null ? COMMIT : BOUNDED;
    }

    private static Rule decide(Method method) {
        Class<?> type = method.getDeclaringClass();
        String name = method.getName();
        if (type == Object.class || ALWAYS_LOCAL.contains(name)) {
            return LOCAL;
        }
        if (type == Connection.class) {
            return ofConnection(name);
        }
        if (Statement.class.isAssignableFrom(type)) {
            return ofStatement(method);
        }
        if (type == ResultSet.class) {
            return ofRows(method);
        }
        if (type == DatabaseMetaData.class) {
            return method.getReturnType() == ResultSet.class ? REQUEST : BOUNDED;
        }
        if (type == ResultSetMetaData.class || type == ParameterMetaData.class) {
            // PostgreSQL looks the others up in its catalog.
            return name.matches("getColumn(Count|Label|Name)|getParameterCount") ? LOCAL : FETCH;
        }
        return name.equals("free") || name.equals("close") ? BOUNDED : REQUEST;
    }

    private static Rule ofConnection(String name) {
        return switch (name) {
            case "getAutoCommit" -> LOCAL;
            case "commit" -> COMMIT;
            case "prepareStatement", "prepareCall", "setSavepoint" -> REQUEST;
            case "createBlob", "createClob", "createNClob", "createSQLXML", "createArrayOf", "createStruct" -> REQUEST;
            default -> BOUNDED;
        };
    }

    private static Rule ofStatement(Method method) {
        String name = method.getName();
        if (name.startsWith("execute")) {
            return EXECUTE;
        }
        return switch (name) {
            case "close" -> DISCARD;
            case "getMoreResults", "getMetaData", "getParameterMetaData", "getObject" -> REQUEST;
            case "addBatch", "clearBatch", "clearParameters", "wasNull", "getFetchSize", "setFetchSize" -> LOCAL;
            default -> method.getDeclaringClass() == Statement.class ? BOUNDED : ofValue(method);
        };
    }

    private static Rule ofRows(Method method) {
        return switch (method.getName()) {
            case "close" -> DISCARD;
            case "next", "isLast", "isAfterLast", "isBeforeFirst" -> FETCH;
            case "previous", "first", "last", "beforeFirst", "afterLast", "absolute", "relative" -> REQUEST;
            case "insertRow", "updateRow", "deleteRow", "refreshRow", "moveToInsertRow", "getObject" -> REQUEST;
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
}

package dev.timerwheel.internal.client.jdbc;

import dev.timerwheel.Deadline;
import java.lang.reflect.Constructor;
import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.sql.Statement;
import org.jspecify.annotations.Nullable;

/** Internal. Stands before a result set, at no allocation for a row, which a reflective proxy cannot do. */
public abstract class WatchedRows extends Front implements ResultSet {

    private static final Constructor<?> SUBCLASS = generate(WatchedRows.class);

    private final ResultSet rows;
    private final ConnectionWatch watch;
    private final @Nullable Statement statement;

    private long rowsRead;
    private long nextRoundTrip;

    /** Whether any row may have to be waited for, which is what a negative fetch size means to Connector/J. */
    private boolean streams;

    private boolean holdsCursors;
    private @Nullable ResultSetMetaData columns;

    WatchedRows(JdbcProxy handler) {
        super(handler);
        this.rows = (ResultSet) handler.target;
        this.watch = handler.watch;
        this.statement = handler.statement;
    }

    /** Has the subclass generated, so that the first query does not spend its limit on that. */
    static void prepare() {}

    static WatchedRows of(JdbcProxy handler) {
        return (WatchedRows) make(SUBCLASS, handler);
    }

    @SuppressWarnings("ReferenceEquality") // a pool's result may compare by what it wraps
    final boolean standsBefore(ResultSet other) {
        return rows == other;
    }

    @Override
    @SuppressWarnings("try") // a registration does its work by being open
    public boolean next() throws SQLException {
        if (rowsRead++ >= nextRoundTrip && planFetches()) {
            return watch.call(Rule.REQUEST, statement, rows::next);
        }
        // The interrupt would close the socket before the cancel is out, and the server would work on.
        if (streams && ConnectionWatch.isVirtualThread()) {
            try (var held = Deadline.holdInterrupt()) {
                return fetchNext();
            }
        }
        return fetchNext();
    }

    private boolean fetchNext() throws SQLException {
        Exchange fetch = watch.enterFetch(statement);
        try {
            return rows.next();
        } catch (SQLException e) {
            throw watch.fetchFailed(e);
        } finally {
            if (fetch != null) {
                fetch.leave();
            }
        }
    }

    @Override
    public @Nullable Object getObject(int index) throws SQLException {
        return value(index, null, null);
    }

    @Override
    public @Nullable Object getObject(String label) throws SQLException {
        return value(0, label, null);
    }

    @Override
    @SuppressWarnings("unchecked") // Class.cast fails for int.class, which drivers accept
    public <T> @Nullable T getObject(int index, Class<T> type) throws SQLException {
        return (T) value(index, null, type);
    }

    @Override
    @SuppressWarnings("unchecked")
    public <T> @Nullable T getObject(String label, Class<T> type) throws SQLException {
        return (T) value(0, label, type);
    }

    /** Row mappers ask for this at every row. */
    @Override
    public ResultSetMetaData getMetaData() throws SQLException {
        ResultSetMetaData own = rows.getMetaData();
        if (Deadline.current().isEmpty()) {
            return own;
        }
        if (columns == null) {
            columns = (ResultSetMetaData) handler.handle(own);
        }
        return columns;
    }

    @Override
    public void close() throws SQLException {
        watch.cleanUp(Rule.DISCARD, statement, () -> {
            rows.close();
            return true;
        });
    }

    /** Works out when the driver will ask for more rows, and returns whether that is now. A miss is bounded too. */
    private boolean planFetches() throws SQLException {
        int size = rows.getFetchSize();
        streams = statement != null && statement.getFetchSize() < 0;
        long row = rowsRead - 1;
        nextRoundTrip = size <= 0 ? Long.MAX_VALUE : (row / size + 1) * size;
        return size > 0 && row > 0 && row % size == 0;
    }

    private @Nullable Object value(int index, @Nullable String label, @Nullable Class<?> type) throws SQLException {
        // Reading a cursor runs its query, and the first row shows whether there are any.
        if (rowsRead <= 1 || holdsCursors) {
            Object value = watch.<@Nullable Object>call(Rule.REQUEST, statement, () -> read(index, label, type));
            holdsCursors |= value instanceof ResultSet;
            return value;
        }
        Exchange fetch = watch.enterFetch(statement);
        try {
            return read(index, label, type);
        } catch (SQLException e) {
            throw watch.fetchFailed(e);
        } finally {
            if (fetch != null) {
                fetch.leave();
            }
        }
    }

    private @Nullable Object read(int index, @Nullable String label, @Nullable Class<?> type) throws SQLException {
        if (type == null) {
            return handler.watchedValue(label == null ? rows.getObject(index) : rows.getObject(label), null);
        }
        return handler.watchedValue(label == null ? rows.getObject(index, type) : rows.getObject(label, type), type);
    }
}

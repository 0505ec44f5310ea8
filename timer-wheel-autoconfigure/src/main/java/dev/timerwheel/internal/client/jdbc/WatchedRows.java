package dev.timerwheel.internal.client.jdbc;

import dev.timerwheel.Deadline;
import dev.timerwheel.Wait;
import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import org.jspecify.annotations.Nullable;

/** Internal. Stands before a result set, at no allocation for a row, which a reflective proxy cannot do. */
public abstract class WatchedRows extends JdbcWrapper implements ResultSet {

    private long rowsRead;
    private long nextRoundTrip;

    /** Whether any row may have to be waited for, which is what a negative fetch size means to Connector/J. */
    private boolean streams;

    private boolean holdsCursors;
    private @Nullable ResultSetMetaData columns;

    WatchedRows() {}

    @Override
    public boolean next() throws SQLException {
        ResultSet rows = own();
        // On a virtual thread the interrupt would close the socket before the cancel is out, and the server would work
        // on.
        if ((rowsRead++ >= nextRoundTrip && planFetches()) || (streams && ConnectionWatch.isVirtualThread())) {
            return handler.watch.send(Rule.REQUEST, handler.statement, handler.execution, rows::next);
        }
        Wait wait = handler.watch.beginFetch(handler.statement, handler.execution);
        try {
            return rows.next();
        } catch (SQLException e) {
            throw handler.watch.fetchFailed(wait, e);
        } finally {
            if (wait != null) {
                wait.end();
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
        ResultSetMetaData own = own().getMetaData();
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
        handler.watch.cleanUp(Rule.DISCARD, handler.statement, () -> {
            own().close();
            return true;
        });
    }

    /** Works out when the driver will ask for more rows, and returns whether that is now. A miss is bounded too. */
    private boolean planFetches() throws SQLException {
        int size = own().getFetchSize();
        streams = Libraries.MYSQL && handler.statement != null && handler.statement.getFetchSize() < 0;
        long row = rowsRead - 1;
        nextRoundTrip = size <= 0 ? Long.MAX_VALUE : (row / size + 1) * size;
        return size > 0 && row > 0 && row % size == 0;
    }

    private @Nullable Object value(int index, @Nullable String label, @Nullable Class<?> type) throws SQLException {
        ConnectionWatch watch = handler.watch;
        // Reading a cursor runs its query, and the first row shows whether there are any.
        if (rowsRead <= 1 || holdsCursors) {
            Object value = watch.<@Nullable Object>send(
                    Rule.REQUEST, handler.statement, handler.execution, () -> read(index, label, type));
            holdsCursors |= value instanceof ResultSet;
            return value;
        }
        Wait wait = watch.beginFetch(handler.statement, handler.execution);
        try {
            return read(index, label, type);
        } catch (SQLException e) {
            throw watch.fetchFailed(wait, e);
        } finally {
            if (wait != null) {
                wait.end();
            }
        }
    }

    private @Nullable Object read(int index, @Nullable String label, @Nullable Class<?> type) throws SQLException {
        ResultSet rows = own();
        if (type == null) {
            return handler.value(label == null ? rows.getObject(index) : rows.getObject(label), null);
        }
        return handler.value(label == null ? rows.getObject(index, type) : rows.getObject(label, type), type);
    }

    private ResultSet own() {
        return (ResultSet) handler.target;
    }
}

package dev.timerwheel.internal.durable;

import dev.timerwheel.Deadline;
import dev.timerwheel.TimedCall;
import dev.timerwheel.TimedRun;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Supplier;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.dao.DataAccessException;
import org.springframework.jdbc.UncategorizedSQLException;
import org.springframework.jdbc.core.ArgumentPreparedStatementSetter;
import org.springframework.jdbc.core.PreparedStatementCallback;
import org.springframework.jdbc.core.RowMapper;
import org.springframework.jdbc.core.RowMapperResultSetExtractor;
import org.springframework.jdbc.support.SQLExceptionSubclassTranslator;
import org.springframework.jdbc.support.SQLExceptionTranslator;

/** Statements on one connection. A {@code JdbcTemplate} would bind it to whatever transaction the thread is in. */
record Sql(Connection connection) {

    private static final Log LOG = LogFactory.getLog(Sql.class);
    private static final SQLExceptionTranslator TRANSLATOR = new SQLExceptionSubclassTranslator();

    int update(String sql, Object... arguments) {
        return prepared(sql, arguments, PreparedStatement::executeUpdate);
    }

    <T> List<T> query(String sql, RowMapper<T> mapper, Object... arguments) {
        return prepared(
                sql,
                arguments,
                statement -> new RowMapperResultSetExtractor<>(mapper).extractData(statement.executeQuery()));
    }

    <T> Optional<T> first(String sql, RowMapper<T> mapper, Object... arguments) {
        return query(sql, mapper, arguments).stream().findFirst();
    }

    <T> T prepared(String sql, Object[] arguments, PreparedStatementCallback<T> work) {
        try (PreparedStatement statement = connection.prepareStatement(sql)) {
            new ArgumentPreparedStatementSetter(arguments).setValues(statement);
            return Objects.requireNonNull(work.doInPreparedStatement(statement));
        } catch (SQLException e) {
            throw translated(e, sql);
        }
    }

    /**
     * Gives up the connection if the server is silent for so long, or for the application's own shorter timeout. After
     * a fail-over no answer may ever come, not even to a cancel.
     */
    <T> T within(Duration silence, Function<Sql, T> work) {
        return call(() -> {
            int before = connection.getNetworkTimeout();
            connection.setNetworkTimeout(
                    Runnable::run, (int) Math.min(silence.toMillis(), before > 0 ? before : Integer.MAX_VALUE));
            try {
                return work.apply(this);
            } finally {
                cleanUp(() -> connection.setNetworkTimeout(Runnable::run, before));
            }
        });
    }

    /** Runs work that needs no transaction. With auto-commit that saves the trip for a commit. */
    <T> T committed(Supplier<T> work) {
        return call(connection::getAutoCommit) ? work.get() : atomically(work);
    }

    <T> T atomically(Supplier<T> work) {
        return call(() -> {
            boolean autoCommit = connection.getAutoCommit();
            connection.setAutoCommit(false);
            try {
                T result = work.get();
                connection.commit();
                return result;
            } catch (SQLException | RuntimeException | Error e) {
                cleanUp(connection::rollback);
                throw e;
            } finally {
                cleanUp(() -> connection.setAutoCommit(autoCommit));
            }
        });
    }

    static <T> T call(TimedCall<T, SQLException> work) {
        try {
            return work.call();
        } catch (SQLException e) {
            throw translated(e, null);
        }
    }

    /** Runs even if the caller is out of time, and never throws: the work's own outcome is what the caller must hear. */
    static void cleanUp(TimedRun<SQLException> step) {
        try {
            Deadline.detached(() -> {
                step.run();
                return true;
            });
        } catch (SQLException | RuntimeException e) {
            LOG.debug("Cannot clean up on a broken connection", e);
        }
    }

    private static DataAccessException translated(SQLException cause, @Nullable String sql) {
        DataAccessException known = TRANSLATOR.translate("Durable timers", sql, cause);
        return known != null ? known : new UncategorizedSQLException("Durable timers", sql, cause);
    }
}

package dev.timerwheel.internal.durable;

import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.springframework.dao.DataAccessException;
import org.springframework.jdbc.UncategorizedSQLException;
import org.springframework.jdbc.core.ArgumentPreparedStatementSetter;
import org.springframework.jdbc.core.RowMapper;
import org.springframework.jdbc.core.RowMapperResultSetExtractor;
import org.springframework.jdbc.support.SQLExceptionSubclassTranslator;
import org.springframework.jdbc.support.SQLExceptionTranslator;

/** Statements on one connection. A {@code JdbcTemplate} would bind it to whatever transaction the thread is in. */
record Sql(Connection connection) {

    private static final SQLExceptionTranslator TRANSLATOR = new SQLExceptionSubclassTranslator();

    int update(String sql, Object... arguments) {
        try (PreparedStatement statement = connection.prepareStatement(sql)) {
            new ArgumentPreparedStatementSetter(arguments).setValues(statement);
            return statement.executeUpdate();
        } catch (SQLException e) {
            throw translated(e, sql);
        }
    }

    <T> List<T> query(String sql, RowMapper<T> mapper, Object... arguments) {
        try (PreparedStatement statement = connection.prepareStatement(sql)) {
            new ArgumentPreparedStatementSetter(arguments).setValues(statement);
            try (ResultSet rows = statement.executeQuery()) {
                return new RowMapperResultSetExtractor<>(mapper).extractData(rows);
            }
        } catch (SQLException e) {
            throw translated(e, sql);
        }
    }

    <T> Optional<T> first(String sql, RowMapper<T> mapper, Object... arguments) {
        return query(sql, mapper, arguments).stream().findFirst();
    }

    static DataAccessException translated(SQLException cause, @Nullable String sql) {
        DataAccessException known = TRANSLATOR.translate("Durable timers", sql, cause);
        return known != null ? known : new UncategorizedSQLException("Durable timers", sql, cause);
    }
}

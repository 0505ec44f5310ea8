package dev.timerwheel.internal.durable;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.sql.DatabaseMetaData;
import java.sql.SQLException;
import org.jspecify.annotations.Nullable;
import org.springframework.core.io.ByteArrayResource;
import org.springframework.core.io.ClassPathResource;
import org.springframework.dao.DataAccessException;
import org.springframework.jdbc.BadSqlGrammarException;
import org.springframework.jdbc.datasource.init.ScriptUtils;
import org.springframework.util.StringUtils;

/** Makes sure that the table is there before anything uses it. */
final class Schema {

    private static final String TABLE_IN_SCRIPTS = "timer_wheel_timers";
    private static final String COLUMNS = "task_name, task_instance, execution_time, picked, picked_by, last_heartbeat,"
            + " after_run, consecutive_failures, version, last_success, last_failure, task_data";

    private Schema() {}

    static Dialect prepare(Database database, DurableSettings settings) {
        Product product = database.statement(Product::of);
        if (objection(database, settings.table()) == null) {
            return product.dialect();
        }
        boolean create = switch (settings.initializeSchema()) {
            case ALWAYS -> true;
            case EMBEDDED -> product.inMemory();
            case NEVER -> false;
        };
        RuntimeException refusal = create ? create(database, product.dialect(), settings.table()) : null;
        // An instance that starts at the same moment may have been the one to create it.
        RuntimeException objection = objection(database, settings.table());
        if (objection != null) {
            throw new IllegalStateException(
                    "Durable timers need the table " + settings.table() + ", which "
                            + (create ? "could not be created" : "is missing or cannot be read") + ". Add classpath:"
                            + product.dialect().script() + " to your migrations"
                            + (create ? "." : ", or set timer-wheel.durable.initialize-schema=always."),
                    refusal != null ? refusal : objection);
        }
        return product.dialect();
    }

    private static @Nullable RuntimeException objection(Database database, String table) {
        try {
            database.statement(
                    sql -> sql.query("select " + COLUMNS + " from " + table + " where 1 = 0", (row, n) -> n));
            return null;
        } catch (BadSqlGrammarException e) {
            return e;
        }
    }

    private static @Nullable RuntimeException create(Database database, Dialect dialect, String table) {
        // An index lives in its table's schema, and its name takes no prefix.
        String script = read(dialect.script())
                .replaceAll(TABLE_IN_SCRIPTS + "(?=_due)", StringUtils.unqualify(table))
                .replaceAll("(?<=table |on )" + TABLE_IN_SCRIPTS, table);
        try {
            database.transaction(sql -> {
                ScriptUtils.executeSqlScript(
                        sql.connection(), new ByteArrayResource(script.getBytes(StandardCharsets.UTF_8)));
                return true;
            });
            return null;
        } catch (DataAccessException e) {
            return e;
        }
    }

    private static String read(String script) {
        try {
            return new ClassPathResource(script, Schema.class.getClassLoader())
                    .getContentAsString(StandardCharsets.UTF_8);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private record Product(Dialect dialect, boolean inMemory) {

        static Product of(Sql sql) {
            try {
                DatabaseMetaData database = sql.connection().getMetaData();
                Dialect dialect = Dialect.of(database);
                return new Product(
                        dialect, dialect == Dialect.H2 && database.getURL().contains(":mem:"));
            } catch (SQLException e) {
                throw Sql.translated(e, null);
            }
        }
    }
}

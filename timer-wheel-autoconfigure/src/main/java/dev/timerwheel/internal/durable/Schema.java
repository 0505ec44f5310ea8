package dev.timerwheel.internal.durable;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import org.jspecify.annotations.Nullable;
import org.springframework.core.io.ByteArrayResource;
import org.springframework.core.io.ClassPathResource;
import org.springframework.dao.DataAccessException;
import org.springframework.jdbc.BadSqlGrammarException;
import org.springframework.jdbc.datasource.init.ScriptUtils;
import org.springframework.util.StringUtils;

/** Makes sure that the table is there before anything uses it, and knows where it is. Thread-safe. */
final class Schema {

    private static final Duration TIMEOUT = Duration.ofSeconds(10);
    private static final String TABLE_IN_SCRIPTS = "timer_wheel_timers";
    private static final String COLUMNS = "task_name, task_instance, execution_time, picked, picked_by, last_heartbeat,"
            + " after_run, consecutive_failures, version, last_success, last_failure, task_data";

    final Database database;
    final String table;

    private final InitializeSchema initialize;

    private volatile @Nullable Dialect dialect; // written once the table has been found, after the location
    private volatile String location = "";

    Schema(Database database, DurableProperties settings) {
        this.database = database;
        this.table = settings.table();
        this.initialize = settings.initializeSchema();
    }

    /**
     * Checks the table unless that has been done, for which it takes a connection of its own. Throws {@code
     * IllegalStateException} if the table is unfit, and {@code DataAccessException} if the database is away.
     */
    Dialect open() {
        Dialect known = dialect;
        return known != null ? known : check();
    }

    /** Returns whether this connection leads to the table that timers fire from. A tenant's may lead elsewhere. */
    boolean isReachedBy(Sql sql) {
        String here = locate(sql, open());
        if (!here.equals(location)) {
            check(); // the table may have been made anew, or the pool pointed at another server
        }
        return here.equals(location);
    }

    private Dialect check() {
        return DurableThreads.await(DurableThreads.start(() -> database.statement(TIMEOUT, this::prepare)), TIMEOUT);
    }

    private Dialect prepare(Sql sql) {
        Dialect found = Sql.call(() -> Dialect.of(sql.connection().getMetaData()));
        if (tryToRead(sql) != null) {
            boolean create = switch (initialize) {
                case ALWAYS -> true;
                case EMBEDDED -> found == Dialect.H2 && url(sql).contains(":mem:");
                case NEVER -> false;
            };
            RuntimeException createFailure = create ? tryToCreate(sql, found) : null;
            // An instance that starts at the same moment may have been the one to create it.
            RuntimeException readFailure = tryToRead(sql);
            if (readFailure != null) {
                throw new IllegalStateException(
                        "Durable timers need the table " + table + ", which "
                                + (create ? "could not be created" : "is missing or cannot be read")
                                + ". Add classpath:"
                                + found.script() + " to your migrations"
                                + (create ? "." : ", or set timer-wheel.durable.initialize-schema=always."),
                        createFailure != null ? createFailure : readFailure);
            }
        }
        location = locate(sql, found);
        dialect = found;
        return found;
    }

    private String locate(Sql sql, Dialect kind) {
        String server = url(sql).replaceFirst("(//[^/?;]*).*", "$1");
        return server + sql.query("select " + kind.identify(table), (row, n) -> row.getString(1));
    }

    private static String url(Sql sql) {
        return Sql.call(() -> String.valueOf(sql.connection().getMetaData().getURL()));
    }

    /** Returns the failure if the table or a column is missing. */
    private @Nullable RuntimeException tryToRead(Sql sql) {
        try {
            sql.committed(() -> sql.query("select " + COLUMNS + " from " + table + " where 1 = 0", (row, n) -> n));
            return null;
        } catch (BadSqlGrammarException e) {
            return e;
        }
    }

    private @Nullable RuntimeException tryToCreate(Sql sql, Dialect kind) {
        try {
            // An index lives in its table's schema, and its name takes no prefix.
            byte[] script = new ClassPathResource(kind.script(), Schema.class.getClassLoader())
                    .getContentAsString(StandardCharsets.UTF_8)
                    .replaceAll(TABLE_IN_SCRIPTS + "(?=_due)", StringUtils.unqualify(table))
                    .replaceAll("(?<=table |on )" + TABLE_IN_SCRIPTS, table)
                    .getBytes(StandardCharsets.UTF_8);
            sql.atomically(() -> {
                ScriptUtils.executeSqlScript(sql.connection(), new ByteArrayResource(script));
                return true;
            });
            return null;
        } catch (DataAccessException e) {
            return e;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}

package dev.timerwheel.internal.durable;

import java.sql.DatabaseMetaData;
import java.sql.SQLException;
import java.util.Locale;

/** The databases that can hold the table. */
enum Dialect {
    H2,
    POSTGRESQL,
    MYSQL,
    MARIADB;

    static Dialect of(DatabaseMetaData database) throws SQLException {
        String product = database.getDatabaseProductName();
        return switch (product) {
            case "H2" -> H2;
            case "PostgreSQL" -> POSTGRESQL;
            // Either driver can talk to either server.
            case "MySQL", "MariaDB" -> database.getDatabaseProductVersion().contains("MariaDB") ? MARIADB : MYSQL;
            default ->
                throw new IllegalStateException("Durable timers need PostgreSQL, MySQL, MariaDB or H2, but the"
                        + " application's DataSource leads to " + product + ".");
        };
    }

    boolean isInnoDb() {
        return this == MYSQL || this == MARIADB;
    }

    /** Returns the end of a query for the earliest timers. H2 sorts by the index only if all its columns are named. */
    String earliest(int rows) {
        return " order by picked, execution_time "
                + (this == H2 ? "fetch first " + rows + " rows only" : "limit " + rows);
    }

    String script() {
        return "dev/timerwheel/durable/schema-" + name().toLowerCase(Locale.ROOT) + ".sql";
    }
}

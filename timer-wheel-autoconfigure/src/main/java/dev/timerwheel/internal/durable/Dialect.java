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

    /** Call it first in a transaction that locks a range. By default InnoDB locks gaps too, and two of them deadlock. */
    void lockNoGaps(Sql sql) {
        if (isInnoDb()) {
            sql.update("set transaction isolation level read committed");
        }
    }

    String limit(int rows) {
        return this == H2 ? " fetch first " + rows + " rows only" : " limit " + rows;
    }

    /** Returns an expression that tells apart the tables of this name on one server. It cannot fail a transaction. */
    String identify(String table) {
        boolean qualified = table.contains(".");
        return switch (this) {
            case POSTGRESQL -> "concat(current_database(), ' ', to_regclass('" + table + "')::oid)";
            case MYSQL, MARIADB -> qualified ? "''" : "concat_ws(' ', database())";
            case H2 -> qualified ? "database()" : "concat(database(), ' ', current_schema)";
        };
    }

    String script() {
        return "dev/timerwheel/durable/schema-" + name().toLowerCase(Locale.ROOT) + ".sql";
    }
}

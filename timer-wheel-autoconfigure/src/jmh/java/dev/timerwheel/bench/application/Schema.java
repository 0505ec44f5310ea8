package dev.timerwheel.bench.application;

import java.util.UUID;
import javax.sql.DataSource;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DriverManagerDataSource;

/** A PostgreSQL schema of its own with a table of items, whose keys start at 1. Closing it drops the schema. */
final class Schema implements AutoCloseable {

    static final String URL_VARIABLE = "TIMERWHEEL_TEST_POSTGRES_URL";

    final String name = "bench_" + UUID.randomUUID().toString().replace("-", "");
    final DataSource unpooled = new DriverManagerDataSource(url(name));

    Schema(int items) {
        execute("create schema " + name);
        execute(
                "create table item (id int primary key, name text, price bigint, sold int default 0, pause int default 0)");
        execute("insert into item select n, 'item ' || n, n from generate_series(1, " + items + ") n");
        execute("vacuum analyze item");
    }

    static boolean hasServer() {
        return !System.getenv().getOrDefault(URL_VARIABLE, "").isBlank();
    }

    static String url(String schema) {
        String server = System.getenv(URL_VARIABLE);
        return server + (server.contains("?") ? "&" : "?") + "currentSchema=" + schema;
    }

    void execute(String sql) {
        new JdbcTemplate(unpooled).execute(sql);
    }

    @Override
    public void close() {
        execute("drop schema " + name + " cascade");
    }
}

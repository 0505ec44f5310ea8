package dev.timerwheel.bench.durable;

import com.zaxxer.hikari.HikariDataSource;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.UUID;
import java.util.function.IntConsumer;
import java.util.function.UnaryOperator;
import javax.sql.DataSource;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DriverManagerDataSource;

/** A schema of its own with a subject's tables, and the instances that run on it. Closing it drops the schema. */
final class Site implements AutoCloseable {

    // One for each thread, and for claims, heartbeats and arming.
    private static final int CONNECTIONS = Subject.THREADS + 3;

    final Subject subject;

    private final String url;
    private final String schema = "bench_" + UUID.randomUUID().toString().replace("-", "");
    private final JdbcTemplate jdbc;
    private final Deque<Runnable> toClose = new ArrayDeque<>();

    Site(String url, Subject subject) {
        this.subject = subject;
        this.url = url + (url.contains("?") ? "&" : "?") + "currentSchema=" + schema;
        DataSource unpooled = new DriverManagerDataSource(this.url);
        this.jdbc = new JdbcTemplate(unpooled);
        jdbc.execute("create schema " + schema);
        subject.createTables(unpooled);
    }

    void load(int count, Instant due) {
        subject.load(jdbc, count, due);
        analyze();
    }

    void analyze() {
        jdbc.queryForList("select tablename from pg_tables where schemaname = ?", String.class, schema)
                .forEach(table -> jdbc.execute("vacuum analyze " + table));
    }

    Subject.Instance start(IntConsumer fired) {
        return start(fired, pool -> pool);
    }

    Subject.Instance start(IntConsumer fired, UnaryOperator<DataSource> watching) {
        HikariDataSource pool = new HikariDataSource();
        pool.setJdbcUrl(url);
        pool.setMaximumPoolSize(CONNECTIONS);
        // Eight full pools would pass the server's default limit of 100 connections.
        pool.setMinimumIdle(2);
        toClose.push(pool::close);
        Subject.Instance instance = subject.start(watching.apply(pool), fired);
        toClose.push(instance::close);
        return instance;
    }

    @Override
    public void close() {
        toClose.forEach(Runnable::run);
        jdbc.execute("drop schema " + schema + " cascade");
    }
}

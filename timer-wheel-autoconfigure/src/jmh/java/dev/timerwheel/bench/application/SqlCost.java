package dev.timerwheel.bench.application;

import com.zaxxer.hikari.HikariDataSource;
import java.time.Duration;
import javax.sql.DataSource;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.core.RowCallbackHandler;

/** What the JDBC adapter adds to a query. All subjects use one pool, and so the same connection and server process. */
final class SqlCost {

    private static final String BARE = "The bare pool";
    private static final String COLUMNS = "select id, name, price from item";

    private SqlCost() {}

    public static void main(String[] arguments) {
        Jvm.exitAfter(() -> measure(Scenario.isSmoke(arguments)));
    }

    private static void measure(boolean smoke) {
        int rows = smoke ? 10_000 : 100_000;
        Duration second = Duration.ofMillis(smoke ? 200 : 1000);
        try (Schema schema = new Schema(rows);
                HikariDataSource pool = new HikariDataSource()) {
            pool.setJdbcUrl(Schema.url(schema.name));
            ConfigurableApplicationContext application = new Boot(Limit.class)
                    .withTimerWheel()
                    .withBean(HikariDataSource.class, pool)
                    .start();
            Limit limit = application.getBean(Limit.class);
            JdbcTemplate bare = new JdbcTemplate(pool);
            JdbcTemplate adapted = new JdbcTemplate(application.getBean(DataSource.class));

            Turns byKey = new Turns(BARE, () -> find(bare), () -> find(adapted), limit);
            // Code that runs once a query is compiled in full only after tens of thousands.
            byKey.measure(second.multipliedBy(20), second.multipliedBy(10));
            Turns scan = new Turns(BARE, () -> scan(bare), () -> scan(adapted), limit);
            scan.measure(second.multipliedBy(2), second.multipliedBy(14));
            Limit.requireStops(limit, () -> adapted.execute("select pg_sleep(" + Limit.HANG_SECONDS + ")"));

            byKey.print("One row by key", 2, 7);
            scan.print("A scan of " + Markdown.number(rows, 0) + " rows", 10, 10);
            Markdown.heading("Allocation in the scan", "Bytes a row, over the bare pool", "Target");
            printAllocation("Outside a limit", scan.bytesAddedOutside() / rows);
            printAllocation("Under a limit", scan.bytesAddedUnder() / rows);
        }
    }

    /** An object takes at least 16 bytes, so less than one is the query's own share. */
    private static void printAllocation(String title, double bytesPerRow) {
        Markdown.row(title, Markdown.number(bytesPerRow, 2), Markdown.verdict("none for each row", bytesPerRow < 1));
    }

    private static Item find(JdbcTemplate jdbc) {
        return jdbc.queryForObject(
                COLUMNS + " where id = ?",
                (row, number) -> new Item(row.getInt(1), row.getString(2), row.getLong(3)),
                42);
    }

    private static long scan(JdbcTemplate jdbc) {
        long[] sum = {0};
        RowCallbackHandler add =
                row -> sum[0] += row.getInt(1) + row.getString(2).length() + row.getLong(3);
        jdbc.query(COLUMNS, add);
        return sum[0];
    }
}

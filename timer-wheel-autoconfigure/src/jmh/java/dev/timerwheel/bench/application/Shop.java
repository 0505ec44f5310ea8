package dev.timerwheel.bench.application;

import dev.timerwheel.WheelTimeout;
import io.github.resilience4j.bulkhead.annotation.Bulkhead;
import io.github.resilience4j.springboot3.bulkhead.autoconfigure.BulkheadAutoConfiguration;
import io.github.resilience4j.springboot3.timelimiter.autoconfigure.TimeLimiterAutoConfiguration;
import io.github.resilience4j.timelimiter.annotation.TimeLimiter;
import java.util.concurrent.CompletableFuture;
import org.springframework.boot.autoconfigure.jdbc.DataSourceAutoConfiguration;
import org.springframework.boot.autoconfigure.jdbc.DataSourceTransactionManagerAutoConfiguration;
import org.springframework.boot.autoconfigure.jdbc.JdbcTemplateAutoConfiguration;
import org.springframework.boot.autoconfigure.transaction.TransactionAutoConfiguration;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.http.HttpStatus;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.web.bind.annotation.ExceptionHandler;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.ResponseStatus;
import org.springframework.web.bind.annotation.RestController;

/** The service of {@link Goodput}: a sale reads an item and updates it, in one transaction. All else is Boot's default. */
final class Shop {

    static final String ADDRESS_PREFIX = "listening on ";
    static final int LIMIT_MILLIS = 250;

    private static final int POOL_SIZE = 10;

    private Shop() {}

    /** Takes the subject and the schema. */
    public static void main(String[] arguments) {
        Jvm.exitAfter(() -> {
            ConfigurableApplicationContext application = Subject.valueOf(arguments[0])
                    .application()
                    .withTomcat()
                    .with(
                            DataSourceAutoConfiguration.class,
                            JdbcTemplateAutoConfiguration.class,
                            DataSourceTransactionManagerAutoConfiguration.class,
                            TransactionAutoConfiguration.class)
                    .withProperties(
                            "spring.datasource.url=" + Schema.url(arguments[1]),
                            "spring.datasource.hikari.maximum-pool-size=" + POOL_SIZE)
                    .start();
            System.out.println(ADDRESS_PREFIX + Boot.address(application));
            Jvm.awaitStop();
        });
    }

    enum Subject {
        WHEEL("@WheelTimeout(\"250ms\")"),
        TRANSACTION("@Transactional(timeout = 1)"),
        RESILIENCE4J("@TimeLimiter and @Bulkhead"),
        PLAIN("No limit");

        final String title;

        Subject(String title) {
            this.title = title;
        }

        private Boot application() {
            return switch (this) {
                case WHEEL -> new Boot(Counter.class, WheelSales.class).withTimerWheel();
                case TRANSACTION -> new Boot(Counter.class, TransactionSales.class);
                case PLAIN -> new Boot(Counter.class, Sales.class);
                case RESILIENCE4J ->
                    new Boot(Resilience4jCounter.class, Sales.class)
                            .with(TimeLimiterAutoConfiguration.class, BulkheadAutoConfiguration.class)
                            .withProperties(
                                    "resilience4j.timelimiter.instances.sell.timeout-duration=" + LIMIT_MILLIS + "ms",
                                    "resilience4j.timelimiter.instances.sell.cancel-running-future=true",
                                    "resilience4j.thread-pool-bulkhead.instances.sell.core-thread-pool-size="
                                            + POOL_SIZE,
                                    "resilience4j.thread-pool-bulkhead.instances.sell.max-thread-pool-size="
                                            + POOL_SIZE);
            };
        }
    }

    static class Sales {

        private final JdbcTemplate jdbc;

        Sales(JdbcTemplate jdbc) {
            this.jdbc = jdbc;
        }

        /** The row says how long its query takes, so a fault is a state of the database and ends for all at once. */
        @Transactional
        public Item sell(int id) {
            Item item = jdbc.queryForObject(
                    "select name, price, pg_sleep(pause) from item where id = ?",
                    (row, number) -> new Item(id, row.getString(1), row.getLong(2)),
                    id);
            jdbc.update("update item set sold = sold + 1 where id = ?", id);
            return item;
        }
    }

    static class WheelSales extends Sales {

        WheelSales(JdbcTemplate jdbc) {
            super(jdbc);
        }

        @Override
        @Transactional
        @WheelTimeout(LIMIT_MILLIS + "ms")
        public Item sell(int id) {
            return super.sell(id);
        }
    }

    static class TransactionSales extends Sales {

        TransactionSales(JdbcTemplate jdbc) {
            super(jdbc);
        }

        /** It takes whole seconds, so this is the least. */
        @Override
        @Transactional(timeout = 1)
        public Item sell(int id) {
            return super.sell(id);
        }
    }

    /** Answers a failure without logging it, so that no subject is slowed by its stack traces. */
    abstract static class QuietController {

        @ExceptionHandler(Exception.class)
        @ResponseStatus(HttpStatus.SERVICE_UNAVAILABLE)
        public void failed() {}
    }

    @RestController
    static class Counter extends QuietController {

        private final Sales sales;

        Counter(Sales sales) {
            this.sales = sales;
        }

        @PostMapping("/sales/{id}")
        public Item sell(@PathVariable("id") int id) {
            return sales.sell(id);
        }
    }

    @RestController
    static class Resilience4jCounter extends QuietController {

        private final Sales sales;

        Resilience4jCounter(Sales sales) {
            this.sales = sales;
        }

        @PostMapping("/sales/{id}")
        @TimeLimiter(name = "sell")
        @Bulkhead(name = "sell", type = Bulkhead.Type.THREADPOOL)
        public CompletableFuture<Item> sell(@PathVariable("id") int id) {
            return CompletableFuture.completedFuture(sales.sell(id));
        }
    }
}

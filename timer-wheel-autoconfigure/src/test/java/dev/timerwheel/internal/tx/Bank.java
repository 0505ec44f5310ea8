package dev.timerwheel.internal.tx;

import com.zaxxer.hikari.HikariDataSource;
import dev.timerwheel.WheelTimeout;
import dev.timerwheel.autoconfigure.TimerWheelAutoConfiguration;
import java.util.concurrent.CompletableFuture;
import javax.sql.DataSource;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.context.annotation.AnnotationConfigApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.LazyConnectionDataSourceProxy;
import org.springframework.jdbc.support.JdbcTransactionManager;
import org.springframework.transaction.annotation.EnableTransactionManagement;
import org.springframework.transaction.annotation.Propagation;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.transaction.event.TransactionalEventListener;
import reactor.core.publisher.Mono;

/** A service in an application that sets no property of ours. Each method runs the body that it is given. */
class Bank {

    static final long LIMIT_MILLIS = 50;

    static AnnotationConfigApplicationContext start(Database database, Class<?>... beans) {
        AnnotationConfigApplicationContext context = new AnnotationConfigApplicationContext();
        context.registerBean("pool", HikariDataSource.class, () -> {
            HikariDataSource pool = new HikariDataSource();
            pool.setJdbcUrl(database.url());
            pool.setMaximumPoolSize(6);
            return pool;
        });
        context.register(beans);
        context.register(Application.class, Bank.class);
        context.refresh();
        return context;
    }

    @EnableTransactionManagement
    @ImportAutoConfiguration(TimerWheelAutoConfiguration.class)
    static class Application {}

    static class Jdbc {

        @Bean
        JdbcTemplate jdbc(DataSource pool) {
            return new JdbcTemplate(pool);
        }

        @Bean
        JdbcTransactionManager transactionManager(JdbcTemplate jdbc) {
            return new JdbcTransactionManager(jdbc.getDataSource());
        }
    }

    /** A transaction gets its connection with its first statement, which may be inside a timed call. */
    static class LazyJdbc extends Jdbc {

        @Bean
        @Override
        JdbcTemplate jdbc(DataSource pool) {
            return new JdbcTemplate(new LazyConnectionDataSourceProxy(pool));
        }
    }

    record Paid(Runnable receipt) {}

    @TransactionalEventListener
    public void sendReceipt(Paid paid) {
        paid.receipt().run();
    }

    @Transactional
    public void transaction(Runnable body) {
        body.run();
    }

    @Transactional(readOnly = true)
    public void readOnly(Runnable body) {
        body.run();
    }

    @Transactional(propagation = Propagation.REQUIRES_NEW)
    public void newTransaction(Runnable body) {
        body.run();
    }

    @WheelTimeout(value = "50ms", fallback = "answer")
    public String timed(Runnable body) {
        body.run();
        return "done";
    }

    @Transactional
    @WheelTimeout("50ms")
    public void timedTransaction(Runnable body) {
        body.run();
    }

    @Transactional(readOnly = true)
    @WheelTimeout(value = "50ms", fallback = "answer")
    public String timedReadOnly(Runnable body) {
        body.run();
        return "done";
    }

    @Transactional(propagation = Propagation.NESTED)
    @WheelTimeout(value = "50ms", fallback = "answer")
    public String timedNested(Runnable body) {
        body.run();
        return "done";
    }

    @WheelTimeout(value = "50ms", fallback = "answerLater")
    public CompletableFuture<String> neverEnding(Runnable body) {
        body.run();
        return new CompletableFuture<>();
    }

    @WheelTimeout(value = "50ms", fallback = "answerStream")
    public Mono<String> neverEndingStream(Runnable body) {
        return Mono.fromRunnable(body).then(Mono.never());
    }

    Mono<String> answerStream(Runnable body) {
        return Mono.just("fallback");
    }

    String answer(Runnable body) {
        return "fallback";
    }

    CompletableFuture<String> answerLater(Runnable body) {
        return CompletableFuture.completedFuture("fallback");
    }
}

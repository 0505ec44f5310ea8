package dev.timerwheel.internal.method;

import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import dev.timerwheel.TransactionOutcome;
import dev.timerwheel.WheelTimeout;
import dev.timerwheel.WheelTimeoutException;
import io.r2dbc.spi.ConnectionFactories;
import io.r2dbc.spi.ConnectionFactory;
import java.time.Duration;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.reactivestreams.Publisher;
import org.springframework.context.annotation.Bean;
import org.springframework.r2dbc.connection.R2dbcTransactionManager;
import org.springframework.r2dbc.core.DatabaseClient;
import org.springframework.transaction.annotation.EnableTransactionManagement;
import org.springframework.transaction.annotation.Transactional;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** A stream that ends just at its limit either commits or times out, and never both. On H2, over R2DBC. */
class R2dbcCommitRaceTest {

    @RegisterExtension
    static final App app = new App(Database.class, Orders.class);

    @EnableTransactionManagement
    static class Database {

        @Bean
        ConnectionFactory connections() {
            return ConnectionFactories.get("r2dbc:h2:mem:///commit-race?options=DB_CLOSE_DELAY=-1");
        }

        @Bean
        R2dbcTransactionManager transactionManager(ConnectionFactory connections) {
            return new R2dbcTransactionManager(connections);
        }

        @Bean
        DatabaseClient client(ConnectionFactory connections) {
            DatabaseClient client = DatabaseClient.create(connections);
            client.sql("create table orders (id int)").then().block();
            return client;
        }
    }

    static class Orders {

        @Transactional
        @WheelTimeout(idle = "20ms")
        Flux<Integer> idle(Mono<Void> work) {
            return work.thenMany(Flux.empty());
        }

        @Transactional
        @WheelTimeout("20ms")
        Flux<Integer> flux(Mono<Void> work) {
            return work.thenMany(Flux.empty());
        }

        @Transactional
        @WheelTimeout("20ms")
        Mono<Integer> mono(Mono<Void> work) {
            return work.thenReturn(1);
        }
    }

    @Test
    void exactlyTheCallsThatSucceededHaveCommitted() {
        DatabaseClient client = app.bean(DatabaseClient.class);
        Orders orders = app.bean(Orders.class);
        List<Function<Mono<Void>, Publisher<Integer>>> shapes = List.of(orders::idle, orders::flux, orders::mono);
        Random random = new Random(3);
        Set<TransactionOutcome> outcomes = ConcurrentHashMap.newKeySet();

        List<Integer> succeeded = Flux.range(0, Integer.getInteger("timerwheel.test.commit-races", 600))
                .flatMap(
                        id -> {
                            // Every twentieth never ends, so that there are timeouts on any machine.
                            Mono<Long> pause = id % 20 == 0
                                    ? Mono.never()
                                    : Mono.delay(Duration.ofNanos(random.nextLong(17_000_000, 22_000_000)));
                            Mono<Void> work = client.sql("insert into orders values (" + id + ")")
                                    .then()
                                    .then(pause)
                                    .then();
                            return Flux.from(shapes.get(id % 3).apply(work))
                                    .then(Mono.just(id))
                                    .doOnError(
                                            WheelTimeoutException.class,
                                            timeout -> outcomes.add(timeout.getTransactionOutcome()))
                                    .onErrorComplete(WheelTimeoutException.class);
                        },
                        12)
                .collectList()
                .block(ofSeconds(100));

        assertThat(client.sql("select id from orders")
                        .mapValue(Integer.class)
                        .all()
                        .collectList()
                        .block())
                .containsExactlyInAnyOrderElementsOf(succeeded);
        assertThat(outcomes)
                .contains(TransactionOutcome.ROLLED_BACK)
                .isSubsetOf(TransactionOutcome.ROLLED_BACK, TransactionOutcome.NONE);
    }
}

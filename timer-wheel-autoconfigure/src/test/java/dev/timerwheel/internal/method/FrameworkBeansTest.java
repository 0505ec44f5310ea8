package dev.timerwheel.internal.method;

import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.sun.net.httpserver.HttpServer;
import com.zaxxer.hikari.HikariDataSource;
import dev.timerwheel.Deadline;
import dev.timerwheel.VirtualTime;
import dev.timerwheel.WheelTimeout;
import jakarta.persistence.Entity;
import jakarta.persistence.EntityManagerFactory;
import jakarta.persistence.Id;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.concurrent.CompletableFuture;
import javax.sql.DataSource;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.springframework.context.annotation.Bean;
import org.springframework.data.jpa.repository.JpaRepository;
import org.springframework.data.jpa.repository.Modifying;
import org.springframework.data.jpa.repository.Query;
import org.springframework.data.jpa.repository.support.JpaRepositoryFactoryBean;
import org.springframework.data.repository.NoRepositoryBean;
import org.springframework.http.client.JdkClientHttpRequestFactory;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.orm.jpa.JpaTransactionManager;
import org.springframework.orm.jpa.LocalContainerEntityManagerFactoryBean;
import org.springframework.orm.jpa.persistenceunit.PersistenceManagedTypes;
import org.springframework.orm.jpa.vendor.HibernateJpaVendorAdapter;
import org.springframework.scheduling.annotation.EnableScheduling;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.transaction.annotation.EnableTransactionManagement;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.client.RestClient;
import org.springframework.web.client.support.RestClientAdapter;
import org.springframework.web.service.annotation.GetExchange;
import org.springframework.web.service.invoker.HttpServiceProxyFactory;

/** Beans that Spring implements or calls itself: repositories, HTTP clients and scheduled methods. */
public class FrameworkBeansTest {

    @RegisterExtension
    static final App app = new App(VirtualTime.class, Persistence.class, Http.class, Job.class);

    /** The SQL function {@code take}, which lets time pass inside a statement. */
    public static int take(int millis) {
        app.advance(millis);
        Thread.interrupted();
        return millis;
    }

    @Entity(name = "Trade")
    static class Trade {
        @Id
        int id;
    }

    @NoRepositoryBean
    @WheelTimeout("1s")
    interface Trades extends JpaRepository<Trade, Integer> {

        @Modifying
        @Transactional
        @Query(value = "insert into Trade values (take(:millis))", nativeQuery = true)
        @WheelTimeout(value = "100ms", fallback = "none")
        int insertTaking(int millis);

        default int none(int millis) {
            return -1;
        }

        @Query(value = "select take(:millis)", nativeQuery = true)
        @WheelTimeout("100ms")
        int readTaking(int millis);
    }

    @EnableTransactionManagement
    static class Persistence {

        @Bean
        HikariDataSource dataSource() {
            HikariDataSource pool = new HikariDataSource();
            pool.setJdbcUrl("jdbc:h2:mem:framework-beans");
            new JdbcTemplate(pool)
                    .execute("create table Trade (id int); create alias take for '" + FrameworkBeansTest.class.getName()
                            + ".take'");
            return pool;
        }

        @Bean
        LocalContainerEntityManagerFactoryBean entityManagerFactory(DataSource pool) {
            LocalContainerEntityManagerFactoryBean factory = new LocalContainerEntityManagerFactoryBean();
            factory.setDataSource(pool);
            factory.setJpaVendorAdapter(new HibernateJpaVendorAdapter());
            factory.setManagedTypes(PersistenceManagedTypes.of(Trade.class.getName()));
            return factory;
        }

        @Bean
        JpaTransactionManager transactionManager(EntityManagerFactory factory) {
            return new JpaTransactionManager(factory);
        }

        @Bean
        JpaRepositoryFactoryBean<Trades, Trade, Integer> trades() {
            return new JpaRepositoryFactoryBean<>(Trades.class);
        }
    }

    interface QuoteClient {

        @GetExchange("/")
        @WheelTimeout("100ms")
        String quote(@RequestParam boolean silent);
    }

    static class Http {

        @Bean
        AutoCloseable stopServer(HttpServer server) {
            return () -> server.stop(0);
        }

        @Bean
        HttpServer server() throws IOException {
            HttpServer server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
            server.createContext("/", exchange -> {
                if (exchange.getRequestURI().getQuery().endsWith("true")) {
                    app.advance(100);
                } else {
                    exchange.sendResponseHeaders(200, 1);
                    exchange.getResponseBody().write('7');
                    exchange.close();
                }
            });
            server.start();
            return server;
        }

        @Bean
        QuoteClient client(HttpServer server) {
            RestClient rest = RestClient.builder()
                    .requestFactory(new JdkClientHttpRequestFactory())
                    .baseUrl("http://localhost:" + server.getAddress().getPort())
                    .build();
            return HttpServiceProxyFactory.builderFor(RestClientAdapter.create(rest))
                    .build()
                    .createClient(QuoteClient.class);
        }
    }

    @EnableScheduling
    static class Job {

        private final CompletableFuture<Long> limit = new CompletableFuture<>();

        @Scheduled(initialDelay = 0)
        @WheelTimeout("1h")
        void run() {
            limit.complete(Deadline.current()
                    .map(deadline -> deadline.remaining().toMinutes())
                    .orElse(0L));
        }

        CompletableFuture<Long> limitInMinutes() {
            return limit;
        }
    }

    @Test
    void repositorysOwnTransactionRollsBackBeforeItsDefaultMethodAnswers() {
        Trades trades = app.bean(Trades.class);
        assertThat(trades.insertTaking(99)).isOne();
        assertThat(trades.insertTaking(100)).isEqualTo(-1);
        assertThat(trades.findAll()).extracting(trade -> trade.id).containsExactly(99);
        assertThat(app.stats("Trades.findAll").calls()).isOne();
    }

    @Test
    void repositoryQueryTimesOut() {
        assertThat(app.bean(Trades.class).readTaking(99)).isEqualTo(99);
        assertThatThrownBy(() -> app.bean(Trades.class).readTaking(100)).hasMessageStartingWith("'Trades.readTaking'");
    }

    @Test
    void httpClientGivesUpOnASilentServer() {
        assertThat(app.bean(QuoteClient.class).quote(false)).isEqualTo("7");
        assertThatThrownBy(() -> app.bean(QuoteClient.class).quote(true)).hasMessageStartingWith("'QuoteClient.quote'");
    }

    @Test
    void schedulerCallsThroughTheLimit() {
        app.advance(1);
        assertThat(app.bean(Job.class).limitInMinutes())
                .succeedsWithin(ofSeconds(30))
                .isIn(59L, 60L);
    }
}

package dev.timerwheel.internal.tx;

import static dev.timerwheel.TransactionOutcome.ROLLED_BACK;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import dev.timerwheel.WheelTimeoutException;
import jakarta.persistence.ElementCollection;
import jakarta.persistence.Embeddable;
import jakarta.persistence.Entity;
import jakarta.persistence.EntityManager;
import jakarta.persistence.EntityManagerFactory;
import jakarta.persistence.Id;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import javax.sql.DataSource;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.springframework.context.annotation.Bean;
import org.springframework.data.jpa.repository.JpaRepository;
import org.springframework.data.jpa.repository.config.EnableJpaRepositories;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.orm.jpa.JpaTransactionManager;
import org.springframework.orm.jpa.LocalContainerEntityManagerFactoryBean;
import org.springframework.orm.jpa.SharedEntityManagerCreator;
import org.springframework.orm.jpa.vendor.HibernateJpaVendorAdapter;
import org.springframework.transaction.TransactionStatus;
import org.springframework.transaction.support.TransactionTemplate;

/** Adds changes to entities, which reach the database only with a flush. */
abstract class JoinedJpaContract extends JoinedTransactionContract {

    private Baskets baskets;
    private EntityManager entities;

    JoinedJpaContract(Database database) {
        super(database, Jpa.class);
    }

    @Entity(name = "Basket")
    static class Basket {

        @Id
        int id;

        int stuck;

        @ElementCollection
        List<Line> items = new ArrayList<>(List.of(new Line()));

        static Basket of(int id) {
            Basket basket = new Basket();
            basket.id = id;
            return basket;
        }
    }

    @Embeddable
    static class Line {
        int amount = 1;
    }

    interface Baskets extends JpaRepository<Basket, Integer> {}

    @EnableJpaRepositories(considerNestedRepositories = true)
    static class Jpa {

        @Bean
        JdbcTemplate jdbc(DataSource pool) {
            return new JdbcTemplate(pool);
        }

        @Bean
        LocalContainerEntityManagerFactoryBean entityManagerFactory(DataSource pool) {
            LocalContainerEntityManagerFactoryBean factory = new LocalContainerEntityManagerFactoryBean();
            factory.setDataSource(pool);
            factory.setJpaVendorAdapter(new HibernateJpaVendorAdapter());
            factory.setPackagesToScan(Basket.class.getPackageName());
            factory.setJpaPropertyMap(Map.of("hibernate.hbm2ddl.auto", "create-drop"));
            return factory;
        }

        @Bean
        JpaTransactionManager transactionManager(EntityManagerFactory factory) {
            return new JpaTransactionManager(factory);
        }
    }

    @BeforeEach
    void twoBaskets() {
        baskets = context.getBean(Baskets.class);
        entities = SharedEntityManagerCreator.createSharedEntityManager(context.getBean(EntityManagerFactory.class));
        baskets.deleteAll();
        baskets.saveAll(List.of(Basket.of(1), Basket.of(2)));
    }

    private List<Integer> storedBaskets() {
        return admin.queryForList("select 10 * id + stuck from Basket order by id", Integer.class);
    }

    @Test
    void callersUnflushedChangesOutliveACallThatOnlyReads() {
        inOrder(() -> {
            baskets.save(Basket.of(3));
            Basket own = baskets.findById(1).orElseThrow();
            own.stuck = 1;
            own.items.add(new Line());
            seen.add(bank.timed(() -> {
                assertThat(baskets.findById(2).orElseThrow().items).hasSize(1);
                slowRead();
            }));
        });
        assertThat(seen).containsExactly("fallback", "after commit");
        assertThat(storedBaskets()).containsExactly(11, 20, 30);
    }

    @Test
    void cancelledQueryOfJpaLeavesTheTransactionUsable() {
        assertFallbackAnswersAndOrderIsStored(() -> bank.readOnly(() ->
                stuckIn(() -> entities.createNativeQuery(database.slowRead()).getResultList())));
    }

    @Test
    void refusedQueryOfARepositoryLeavesTheTransactionUsable() {
        for (Runnable query : List.<Runnable>of(() -> baskets.findById(1), baskets::findAll)) {
            assertFallbackAnswersAndOrderIsStored(() -> {
                overrun();
                query.run();
            });
        }
        bank.readOnly(() -> assertThat(bank.timed(() -> stuckIn(
                        () -> entities.createNativeQuery(database.slowRead()).getResultList())))
                .isEqualTo("fallback"));
    }

    @Test
    void markOfTheApplicationStaysWhenAQueryTimesOut() {
        assertFallbackIsSkippedAndCommitThrows(() -> {
            new TransactionTemplate(context.getBean(JpaTransactionManager.class))
                    .executeWithoutResult(TransactionStatus::setRollbackOnly);
            overrun();
            baskets.findAll();
        });
    }

    @Test
    void flushThatIsRefusedDoomsTheTransaction() {
        assertThat(catchThrowableOfType(
                        WheelTimeoutException.class,
                        () -> bank.transaction(() -> {
                            entities.find(Basket.class, 1).stuck = 1;
                            bank.timed(() -> {
                                overrun();
                                baskets.findAll();
                            });
                        })))
                .isNotNull();
        assertThat(storedBaskets()).containsExactly(10, 20);
    }

    @Test
    void unflushedChangeOfTheCallDoomsTheTransaction() {
        List<Consumer<Basket>> changes = List.of(
                basket -> basket.stuck = 1,
                basket -> basket.items.add(new Line()),
                basket -> basket.items.get(0).amount = 5,
                basket -> basket.items = new ArrayList<>(),
                basket -> entities.remove(basket),
                basket -> entities.persist(Basket.of(3)),
                basket -> baskets.save(Basket.of(3)));
        for (Consumer<Basket> change : changes) {
            assertFallbackIsSkippedAndCommitThrows(() -> {
                change.accept(entities.find(Basket.class, 1));
                overrun();
            });
        }
        assertThat(storedBaskets()).containsExactly(10, 20);
    }

    @Test
    void changeToWhatTheCallerHasChangedAlreadyIsSeenToo() {
        for (Consumer<Basket> change :
                List.<Consumer<Basket>>of(basket -> basket.stuck++, basket -> basket.items.get(0).amount++)) {
            assertThat(catchThrowableOfType(
                            WheelTimeoutException.class,
                            () -> bank.transaction(() -> {
                                Basket basket = entities.find(Basket.class, 1);
                                change.accept(basket);
                                bank.timed(() -> {
                                    change.accept(basket);
                                    overrun();
                                });
                            })))
                    .isNotNull();
        }
        assertThat(storedBaskets()).containsExactly(10, 20);
    }

    @Test
    void flushOfTheCallersChangesIsNeverUndoneAndThenCommitted() {
        assertThat(catchThrowableOfType(
                        RuntimeException.class,
                        () -> bank.transaction(() -> {
                            entities.find(Basket.class, 1).stuck = 1;
                            timeoutOf(() -> {
                                baskets.findAll();
                                slowRead();
                            });
                        })))
                .hasMessageContaining("rolled back");
        assertThat(storedBaskets()).containsExactly(10, 20);
    }

    /** The first example of the README. */
    @Test
    void flushOnALockedRowEndsAtTheLimitAndRollsBack() throws SQLException {
        try (Connection holder = DriverManager.getConnection(database.url())) {
            holder.setAutoCommit(false);
            holder.createStatement().execute("update Basket set stuck = 5 where id = 1");

            stuckIn(() -> {
                WheelTimeoutException timeout = catchThrowableOfType(
                        WheelTimeoutException.class,
                        () -> bank.timedTransaction(() -> entities.find(Basket.class, 1).stuck = 1));
                assertThat(timeout.getTransactionOutcome()).isEqualTo(ROLLED_BACK);
                assertThat(timeout.mayHaveTakenEffect()).isFalse();
            });
            holder.rollback();
        }
        assertThat(storedBaskets()).containsExactly(10, 20);
    }
}

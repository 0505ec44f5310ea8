package dev.timerwheel.internal.durable;

import static java.time.Duration.ofDays;
import static java.time.Duration.ofHours;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.awaitility.Awaitility.await;

import com.github.kagkarlsson.scheduler.Scheduler;
import com.github.kagkarlsson.scheduler.task.Task;
import com.github.kagkarlsson.scheduler.task.helper.Tasks;
import dev.timerwheel.VirtualTime;
import dev.timerwheel.autoconfigure.TimerWheelAutoConfiguration;
import dev.timerwheel.autoconfigure.TimerWheelDurableAutoConfiguration;
import dev.timerwheel.durable.DurableTimer;
import dev.timerwheel.durable.DurableTimers;
import jakarta.annotation.PostConstruct;
import jakarta.annotation.PreDestroy;
import java.nio.file.Path;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import javax.sql.DataSource;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.beans.factory.FactoryBean;
import org.springframework.boot.LazyInitializationBeanFactoryPostProcessor;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.autoconfigure.jdbc.DataSourceAutoConfiguration;
import org.springframework.boot.autoconfigure.sql.init.SqlInitializationAutoConfiguration;
import org.springframework.boot.test.context.FilteredClassLoader;
import org.springframework.boot.test.context.assertj.AssertableApplicationContext;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.scheduling.annotation.Async;

/** When durable timers are on, and what start-up says about mistakes. */
class WiringTest {

    private final ApplicationContextRunner bare = new ApplicationContextRunner()
            .withBean(VirtualTime.class)
            .withConfiguration(
                    AutoConfigurations.of(TimerWheelAutoConfiguration.class, TimerWheelDurableAutoConfiguration.class));
    private final ApplicationContextRunner runner =
            bare.withConfiguration(AutoConfigurations.of(DataSourceAutoConfiguration.class));

    @Test
    void anApplicationThatDoesNotUseThemGetsNoTableAndNeedsNoDatabase() {
        bare.run(context ->
                assertThat(context.getBean(DurableRuntime.class).counts()).isEmpty());
        runner.run(context -> assertThat(tables(context)).isEmpty());
    }

    @Test
    void askingForThemTurnsThemOn() {
        runner.withBean(Asks.class).run(context -> assertThat(tables(context)).containsExactly("TIMER_WHEEL_TIMERS"));
    }

    @ParameterizedTest
    @ValueSource(classes = {Asks.class, Reminders.class})
    void aMissingLibraryOrDatabaseIsNamed(Class<?> user) {
        assertFails(
                runner.withBean(user).withClassLoader(new FilteredClassLoader("com.github.kagkarlsson")),
                "Add the dependency com.github.kagkarlsson:db-scheduler");
        assertFails(
                bare.withBean(user).withClassLoader(new FilteredClassLoader("org.springframework.jdbc")),
                "spring-boot-starter-jdbc");
        assertFails(bare.withBean(user), "no DataSource", "spring.datasource.url");
    }

    @Test
    void ofSeveralDatabasesOneMustBePrimary() {
        Supplier<DataSource> database = () -> new DriverManagerDataSource(Instance.newH2());
        assertFails(
                bare.withBean(Reminders.class)
                        .withBean("a", DataSource.class, database)
                        .withBean("b", DataSource.class, database),
                "[a, b]",
                "@Primary");
    }

    @Test
    void onlyAnInMemoryDatabaseGetsItsTableUnasked(@TempDir Path folder) {
        ApplicationContextRunner onDisk = runner.withBean(Reminders.class)
                .withPropertyValues("spring.datasource.url=jdbc:h2:" + folder.resolve("db"));
        assertFails(
                onDisk,
                "timer_wheel_timers",
                "classpath:dev/timerwheel/durable/schema-h2.sql",
                "initialize-schema=always");
        assertFails(
                runner.withBean(Reminders.class).withPropertyValues("timer-wheel.durable.initialize-schema=never"),
                "is missing");

        onDisk.withPropertyValues("timer-wheel.durable.initialize-schema=always")
                .run(context -> context.getBean(DurableTimers.class).schedule("remind", "kept", ofHours(1)));
        onDisk.run(context -> assertThat(firedWithinADay(context)).containsExactly("kept"));
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void theTableIsCheckedAfterTheMigrations(boolean lazy) {
        runner.withBean(Reminders.class)
                .withConfiguration(AutoConfigurations.of(SqlInitializationAutoConfiguration.class))
                .withInitializer(context -> {
                    if (lazy) {
                        context.addBeanFactoryPostProcessor(new LazyInitializationBeanFactoryPostProcessor());
                    }
                })
                .withPropertyValues(
                        "timer-wheel.durable.initialize-schema=never",
                        "spring.sql.init.schema-locations=classpath:dev/timerwheel/durable/schema-h2.sql")
                .run(context -> {
                    context.getBean(DurableTimers.class).schedule("remind", "a", ofHours(1));
                    assertThat(firedWithinADay(context)).containsExactly("a");
                });
    }

    @Test
    void aBeanMayScheduleWhileItIsCreated() {
        runner.withBean(Early.class)
                .withBean(Reminders.class)
                .withPropertyValues("timer-wheel.durable.table=public.on_time")
                .run(context -> assertThat(firedWithinADay(context)).containsExactly("early"));
    }

    @Test
    void schedulingWhileABeanIsCreatedDoesNotSearchAllBeansForEachTimer() {
        runner.withBean(CountsSearches.class)
                .withBean(ArmsTwo.class)
                .withBean(Reminders.class)
                .run(context -> assertThat(context.getBean(ArmsTwo.class).searchesForTheSecond)
                        .isZero());
    }

    @Test
    void aBeanMayScheduleWhileItIsDestroyed(@TempDir Path folder) {
        ApplicationContextRunner onDisk = runner.withBean(Reminders.class)
                .withPropertyValues(
                        "spring.datasource.url=jdbc:h2:" + folder.resolve("db"),
                        "timer-wheel.durable.initialize-schema=always");
        onDisk.withBean(Late.class).run(context -> assertThat(context).hasNotFailed());
        onDisk.run(context -> assertThat(firedWithinADay(context)).containsExactly("late"));
    }

    @Test
    void aPoolOfOneConnectionIsLeftToTheMethod() {
        try (Instance app = Instance.start(
                Instance.newH2(),
                List.of(VirtualTime.class, Scripted.class),
                "spring.datasource.hikari.maximum-pool-size=1",
                "spring.datasource.hikari.connection-timeout=5000")) {
            app.timers().schedule("atomic", "a", ofSeconds(1));
            app.bean(VirtualTime.class).advance(ofSeconds(1));
            assertThat(app.bean(Scripted.class).calls("a")).hasSize(1);
        }
    }

    @Test
    void aMethodThatBeginsATransactionDeeperDownIsKnownToNeedAConnection() {
        try (Instance app = Instance.start(
                Instance.newH2(), List.of(Scripted.class), "spring.datasource.hikari.maximum-pool-size=6")) {
            AtomicInteger open = new AtomicInteger();
            List<Integer> seen = new CopyOnWriteArrayList<>();
            for (int i = 0; i < 8; i++) {
                app.bean(Scripted.class)
                        .on(
                                "key" + i,
                                attempt -> app.inTransaction(status -> {
                                    seen.add(open.incrementAndGet());
                                    LockSupport.parkNanos(ofMillis(20).toNanos());
                                    open.decrementAndGet();
                                }));
            }
            app.timers().schedule("plain", "key0", Instant.EPOCH);
            await().atMost(ofSeconds(60)).until(() -> seen.size() == 1);
            app.inTransaction(status ->
                    IntStream.range(1, 8).forEach(i -> app.timers().schedule("plain", "key" + i, Instant.EPOCH)));
            await().atMost(ofSeconds(60)).until(() -> seen.size() == 8);
            assertThat(seen).containsOnly(1);
        }
    }

    @ParameterizedTest
    @ValueSource(classes = {TakesALong.class, Returns.class, IsStatic.class, IsPrivate.class})
    void aMethodOfTheWrongShapeStopsStartUp(Class<?> bean) {
        assertFails(runner.withBean(bean), bean.getSimpleName() + ".fire", "void fire(String key)");
    }

    @Test
    void otherMistakesInAMethodStopStartUp() {
        assertFails(runner.withBean(IsAsync.class), "IsAsync.fire", "Remove @Async");
        assertFails(runner.withBean(OddName.class), "OddName.fire", "it's");
        assertFails(runner.withBean("a", Reminders.class).withBean("b", Reminders.class), "'remind'", "'a'", "'b'");
        assertFails(runner.withBean(Reminders.class).withBean(Renamed.class), "'remind'", "Renamed.fire");
    }

    @ParameterizedTest
    @ValueSource(strings = {"table=a;b", "poll-interval=10", "recover-after=0s", "threads=0"})
    void aBadPropertyIsNamed(String property) {
        assertFails(
                runner.withPropertyValues("timer-wheel.durable." + property),
                "timer-wheel.durable." + property.substring(0, property.indexOf('=')));
    }

    @Test
    void badArgumentsAreRefusedAtOnce() {
        runner.withBean(Reminders.class).run(context -> {
            DurableTimers timers = context.getBean(DurableTimers.class);
            assertThatIllegalArgumentException()
                    .isThrownBy(() -> timers.cancel("Remind", "a"))
                    .withMessageContaining("[remind]");
            for (String key : List.of("", "k".repeat(256), "a\0", "😀".substring(1))) {
                assertThatIllegalArgumentException()
                        .isThrownBy(() -> timers.schedule("remind", key, ofHours(1)))
                        .withMessageStartingWith("key must");
            }
            assertThatIllegalArgumentException()
                    .isThrownBy(() -> timers.schedule("remind", "a", Instant.MAX))
                    .withMessageContaining("9999");
            assertThatIllegalArgumentException()
                    .isThrownBy(() -> timers.schedule("remind", "a", ChronoUnit.FOREVER.getDuration()))
                    .withMessageStartingWith("delay");
            timers.schedule("remind", "past", ofSeconds(Long.MIN_VALUE));
            assertThat(firedWithinADay(context)).containsExactly("past");
        });
    }

    @Test
    void theApplicationsOwnSchedulerWorksBesideOurs() {
        runner.withBean(Reminders.class).run(context -> {
            DataSource database = context.getBean(DataSource.class);
            new JdbcTemplate(database).execute("""
                    create table scheduled_tasks (task_name varchar, task_instance varchar, task_data varbinary,
                        execution_time timestamp with time zone, picked boolean, picked_by varchar, version bigint,
                        last_success timestamp with time zone, last_failure timestamp with time zone,
                        consecutive_failures int, last_heartbeat timestamp with time zone)""");
            CompletableFuture<String> theirs = new CompletableFuture<>();
            Task<Void> task = Tasks.oneTime("remind").execute((instance, run) -> theirs.complete(instance.getId()));
            Scheduler scheduler = Scheduler.create(database, task).build();
            scheduler.scheduleIfNotExists(task.instance("theirs"), Instant.EPOCH);
            context.getBean(DurableTimers.class).schedule("remind", "ours", Instant.EPOCH);
            scheduler.start();
            try {
                assertThat(theirs).succeedsWithin(ofSeconds(60)).isEqualTo("theirs");
                assertThat(firedWithinADay(context)).containsExactly("ours");
                // db-scheduler's starter stands back if it finds the one, and adopts the other.
                assertThat(context).doesNotHaveBean(Scheduler.class).doesNotHaveBean(Task.class);
            } finally {
                scheduler.stop();
            }
        });
    }

    private static void assertFails(ApplicationContextRunner application, String... words) {
        application.run(context -> {
            assertThat(context).hasFailed();
            assertThat(Stream.iterate(context.getStartupFailure(), Objects::nonNull, Throwable::getCause)
                            .map(Throwable::getMessage))
                    .anySatisfy(message -> assertThat(message).contains(words));
        });
    }

    private static List<String> tables(AssertableApplicationContext context) {
        return new JdbcTemplate(context.getBean(DataSource.class))
                .queryForList(
                        "select table_name from information_schema.tables where table_schema = 'PUBLIC'", String.class);
    }

    private static List<String> firedWithinADay(AssertableApplicationContext context) {
        context.getBean(VirtualTime.class).advance(ofDays(1));
        return context.getBean(Reminders.class).fired;
    }

    static class Reminders {
        final List<String> fired = new ArrayList<>();

        @DurableTimer("remind")
        void remind(String key) {
            fired.add(key);
        }
    }

    record Asks(DurableTimers timers) {}

    record Early(DurableTimers timers) {
        @PostConstruct
        void arm() {
            timers.schedule("remind", "early", ofHours(1));
        }
    }

    /** Each search of all beans asks a factory for its type. */
    static class CountsSearches implements FactoryBean<String> {
        int searches;

        @Override
        public String getObject() {
            return "";
        }

        @Override
        public Class<?> getObjectType() {
            searches++;
            return String.class;
        }
    }

    static class ArmsTwo {
        final int searchesForTheSecond;

        ArmsTwo(DurableTimers timers, CountsSearches counter) {
            timers.schedule("remind", "first", ofHours(1));
            int before = counter.searches;
            timers.schedule("remind", "second", ofHours(1));
            searchesForTheSecond = counter.searches - before;
        }
    }

    record Late(DurableTimers timers) {
        @PreDestroy
        void arm() {
            timers.schedule("remind", "late", ofHours(1));
        }
    }

    static class TakesALong {
        @DurableTimer("a")
        void fire(long key) {}
    }

    static class Returns {
        @DurableTimer("a")
        CompletableFuture<String> fire(String key) {
            return new CompletableFuture<>();
        }
    }

    static class IsStatic {
        @DurableTimer("a")
        static void fire(String key) {}
    }

    static class IsPrivate {
        @DurableTimer("a")
        @SuppressWarnings("unused")
        private void fire(String key) {}
    }

    static class IsAsync {
        @DurableTimer("a")
        @Async
        void fire(String key) {}
    }

    static class Renamed {
        @DurableTimer(value = "nudge", formerly = "remind")
        void fire(String key) {}
    }

    static class OddName {
        @DurableTimer("it's")
        void fire(String key) {}
    }
}

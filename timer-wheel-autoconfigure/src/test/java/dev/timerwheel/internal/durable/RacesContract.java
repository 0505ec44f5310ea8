package dev.timerwheel.internal.durable;

import static java.time.Duration.ofHours;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.zaxxer.hikari.HikariDataSource;
import com.zaxxer.hikari.HikariPoolMXBean;
import dev.timerwheel.TimerTemplate;
import dev.timerwheel.WheelTimeoutException;
import dev.timerwheel.autoconfigure.TimerWheelAutoConfiguration;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import javax.sql.DataSource;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.boot.autoconfigure.context.LifecycleAutoConfiguration;
import org.springframework.context.annotation.Configuration;
import org.springframework.jdbc.support.JdbcUtils;

/** What durable timers promise on every database when threads and two instances meet, on real time. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
abstract class RacesContract {

    private static final Duration LONG = ofSeconds(60);

    // Of ten threads, three are kept for the other names.
    private static final int MOST_OF_ONE_NAME = 7;

    private final String table = Instance.newName();
    private final String orders = Instance.newName();
    private final ExecutorService threads = Executors.newCachedThreadPool();

    private String url;
    private Instance one;
    private Instance two;
    private String key;

    abstract String url();

    @BeforeAll
    void startInstances() {
        url = url();
        String[] properties = {
            "timer-wheel.durable.table=" + table,
            "timer-wheel.durable.poll-interval=1h",
            "timer-wheel.durable.recover-after=3s"
        };
        one = Instance.start(url, List.of(Scripted.class, Adapter.class), properties);
        two = Instance.start(url, List.of(Scripted.class), properties);
        one.jdbc().execute("create table " + orders + " (id varchar(100) primary key, changes int)");
    }

    @AfterAll
    void closeInstances() {
        threads.shutdownNow();
        two.close();
        one.bean(DurableRuntime.class).stop();
        one.jdbc().execute("drop table " + table + ", " + orders);
        one.close();
    }

    /** Only the first instance fires, and as it polls once an hour, it must be woken for whatever it runs. */
    @BeforeEach
    void startAfresh() {
        two.bean(DurableRuntime.class).stop();
        one.bean(DurableRuntime.class).stop();
        one.jdbc().update("delete from " + table);
        one.bean(DurableRuntime.class).start();
        key = Instance.newName();
        one.jdbc().update("insert into " + orders + " values (?, 0)", key);
    }

    @Test
    void anAlarmForATimerThatHasBeenMovedUnseenFiresNothing() {
        Instant old = Instant.now().plusMillis(300);
        // In one transaction with the move, so that a slow machine cannot let the timer fire before it is moved.
        one.inTransaction(status -> {
            one.timers().schedule("plain", key, old);
            one.timers().schedule("plain", key + "witness", old.plusMillis(1));
            one.jdbc()
                    .update(
                            "update " + table
                                    + " set execution_time = execution_time + 3600000000 where task_instance = ?",
                            key);
        });
        eventually(() -> !calls(key + "witness").isEmpty());
        assertThat(calls(key + "witness").get(0)).isAfter(old);
        assertThat(calls(key)).isEmpty();
    }

    @Test
    void aTimerThatAnOpenTransactionHoldsDelaysNoOtherAndFiresAfterTheRollback() {
        one.bean(DurableRuntime.class).stop();
        one.timers().schedule("plain", key, Duration.ZERO);
        one.timers().schedule("plain", key + "next", ofMillis(100));
        two.inTransaction(status -> {
            assertThat(two.timers().cancel("plain", key)).isTrue();
            one.bean(DurableRuntime.class).start();
            eventually(() -> !calls(key + "next").isEmpty());
            assertThat(calls(key)).isEmpty();
            status.setRollbackOnly();
        });
        eventually(() -> calls(key).size() == 1);
    }

    @Test
    void racingOnOneKeyAbortsNoTransaction() throws Exception {
        List<Future<?>> racers = new ArrayList<>();
        CyclicBarrier together = new CyclicBarrier(6);
        for (int i = 0; i < together.getParties(); i++) {
            Instance instance = i % 2 == 0 ? one : two;
            Random random = new Random(i);
            racers.add(threads.submit(() -> {
                for (int round = 0; round < 25; round++) {
                    String contested = key + round / 3;
                    together.await(20, TimeUnit.SECONDS);
                    instance.inTransaction(status -> {
                        for (int step = 0; step < 2; step++) {
                            if (random.nextBoolean()) {
                                instance.timers().schedule("atomic", contested, ofMillis(random.nextInt(3)));
                            } else {
                                instance.timers().cancel("atomic", contested);
                            }
                        }
                        if (random.nextInt(3) == 0) {
                            status.setRollbackOnly();
                        } else {
                            change(instance);
                        }
                    });
                }
                return null;
            }));
        }
        List<Throwable> failures = new ArrayList<>();
        for (Future<?> racer : racers) {
            try {
                racer.get();
            } catch (ExecutionException e) {
                failures.add(e.getCause());
            }
        }
        assertThat(failures).isEmpty();
    }

    @Test
    void aRunGivesWayToACallerThatWouldDeadlockWithIt() throws Exception {
        CountDownLatch holdsTheOrder = new CountDownLatch(1);
        CountDownLatch cancelled = new CountDownLatch(1);
        one.bean(Scripted.class).on(key, attempt -> {
            one.jdbc().update("update " + orders + " set changes = changes + 100 where id = ?", key);
            holdsTheOrder.countDown();
            cancelled.await();
        });
        one.timers().schedule("atomic", key, Duration.ZERO);
        holdsTheOrder.await();
        two.inTransaction(status -> {
            assertThat(two.timers().cancel("atomic", key)).isFalse();
            cancelled.countDown();
            change(two);
        });
        eventually(this::isGone);
        assertThat(changes()).isOne();
        assertThat(calls(key)).hasSize(1);
    }

    @Test
    void aRunThatHasLostItsClaimCommitsNothing() {
        one.bean(Scripted.class).on(key, attempt -> {
            change(one);
            if (attempt == 1) {
                two.jdbc()
                        .update(
                                "update " + table
                                        + " set picked = false, version = version + 1 where task_instance = ?",
                                key);
                one.bean(DurableRuntime.class).wake(new ClaimLane.Due("atomic", false, Instant.EPOCH));
            }
        });
        one.timers().schedule("atomic", key, Duration.ZERO);
        eventually(this::isGone);
        assertThat(calls(key)).hasSize(2);
        assertThat(changes()).isOne();
    }

    @Test
    void aSnapshotTransactionThatOutlastsAHeartbeatStillCompletes() {
        one.bean(Scripted.class).on(key, attempt -> {
            change(one);
            Thread.sleep(700);
        });
        one.timers().schedule("snapshot", key, Duration.ZERO);
        eventually(this::isGone);
        assertThat(changes()).isOne();
    }

    @Test
    void heartbeatsGoOnWhileATransactionHoldsAnotherRunningTimer() throws InterruptedException {
        CountDownLatch begun = new CountDownLatch(2);
        CountDownLatch finish = new CountDownLatch(1);
        for (String each : List.of(key + "held", key)) {
            one.bean(Scripted.class).on(each, attempt -> {
                begun.countDown();
                finish.await();
            });
            one.timers().schedule("plain", each, Duration.ZERO);
        }
        begun.await();
        two.inTransaction(status -> {
            two.timers().cancel("plain", key + "held");
            long later = Micros.floor(Instant.now().plusMillis(501));
            eventually(() -> one.jdbc()
                            .queryForObject(
                                    "select last_heartbeat from " + table + " where task_instance = ?", long.class, key)
                    > later);
        });
        finish.countDown();
        eventually(this::isGone);
    }

    @Test
    void slowTransactionsLeaveHalfOfThePoolAndOtherNamesFireEvenWhenTheRestIsTaken() throws SQLException {
        one.bean(DurableRuntime.class).stop();
        CountDownLatch finish = new CountDownLatch(1);
        AtomicInteger begun = new AtomicInteger();
        List<Connection> applications = new ArrayList<>();
        try (Instance crowded = Instance.start(
                url,
                List.of(Scripted.class),
                "timer-wheel.durable.table=" + table,
                "timer-wheel.durable.recover-after=3s",
                "spring.datasource.hikari.maximum-pool-size=10")) {
            HikariPoolMXBean pool = crowded.bean(HikariDataSource.class).getHikariPoolMXBean();
            Scripted methods = crowded.bean(Scripted.class);
            Scripted.Body slow = attempt -> {
                begun.incrementAndGet();
                finish.await();
            };
            crowded.inTransaction(status -> IntStream.range(0, 30).forEach(i -> {
                methods.on(key + i, slow);
                crowded.timers().schedule("atomic", key + i, Duration.ZERO);
            }));
            try {
                eventually(() -> begun.get() == 3);
                crowded.timers().schedule("plain", key + "quick", Duration.ZERO);
                eventually(() -> methods.calls(key + "quick").size() == 1);
                methods.on(key + "other", slow);
                crowded.timers().schedule("snapshot", key + "other", Duration.ZERO);
                eventually(() -> begun.get() == 4 && pool.getActiveConnections() == 5);

                while (applications.size() < 5) {
                    applications.add(crowded.bean(DataSource.class).getConnection());
                }
                // Another instance goes by these heartbeats alone.
                long later = Micros.floor(Instant.now().plusMillis(1100));
                String oldest = "select min(last_heartbeat) from " + table;
                eventually(() -> one.jdbc().queryForObject(oldest, long.class) > later);
                assertThat(begun).hasValue(4);
            } finally {
                applications.forEach(JdbcUtils::closeConnection);
                finish.countDown();
            }
            eventually(() -> isGone() && pool.getActiveConnections() == 0);
        }
    }

    /** For the servers alone, since no cancel ends H2's wait for a row lock. */
    final void assertATimedCallThatWaitsForARowIsReleased() {
        Instant distant = Instant.parse("9999-12-31T00:00:00Z");
        TimerTemplate limits = one.bean(TimerTemplate.class);
        limits.run(LONG, () -> one.timers().schedule("plain", key, distant));
        Runnable move = () -> one.timers().schedule("plain", key, ofHours(1));
        for (Runnable call : List.<Runnable>of(move, () -> one.inTransaction(status -> move.run()))) {
            two.inTransaction(status -> {
                two.timers().cancel("plain", key);
                assertThat(threads.submit(() -> limits.run(ofMillis(200), call::run)))
                        .failsWithin(ofSeconds(30))
                        .withThrowableOfType(ExecutionException.class)
                        .withCauseInstanceOf(WheelTimeoutException.class);
                status.setRollbackOnly();
            });
            assertThat(one.timers().dueAt("plain", key)).contains(distant);
        }
    }

    @Test
    void aMethodIsInterruptedAtItsLimitAndRetried() {
        one.bean(Scripted.class).on(key, attempt -> {
            change(one);
            if (attempt == 1) {
                Thread.sleep(LONG.multipliedBy(10).toMillis());
            }
        });
        one.timers().schedule("limited", key, Duration.ZERO);
        eventually(this::isGone);
        assertThat(changes()).isOne();
    }

    @Test
    void timersThatWaitForAThreadCanStillBeCancelledAndABacklogDrains() {
        CountDownLatch finish = new CountDownLatch(1);
        AtomicInteger begun = new AtomicInteger();
        one.inTransaction(status -> {
            for (int i = 0; i < 60; i++) {
                one.bean(Scripted.class).on(key + i, attempt -> {
                    begun.incrementAndGet();
                    finish.await();
                });
                one.timers().schedule("plain", key + i, Instant.EPOCH.plusSeconds(i));
            }
        });
        eventually(() -> begun.get() == MOST_OF_ONE_NAME);
        assertThat(two.timers().cancel("plain", key + MOST_OF_ONE_NAME)).isTrue();
        finish.countDown();
        eventually(this::isGone);
        assertThat(begun).hasValue(59);
    }

    @Test
    void aTimerThatWasClaimedAheadAndThenMovedDoesNotFireAtItsOldTime() {
        CountDownLatch finish = new CountDownLatch(1);
        AtomicInteger stuck = new AtomicInteger();
        String claimed = "select task_instance from " + table + " where picked = true and task_instance like ?";
        // Quick methods make the instance claim ahead, and then every method hangs.
        one.inTransaction(status -> {
            for (int i = 0; i < 130; i++) {
                if (i >= 60) {
                    one.bean(Scripted.class).on(key + i, attempt -> {
                        stuck.incrementAndGet();
                        finish.await();
                    });
                }
                one.timers().schedule("plain", key + i, Instant.EPOCH.plusSeconds(i));
            }
        });
        eventually(() -> stuck.get() == MOST_OF_ONE_NAME);
        List<String> waiting = IntStream.range(60, 130)
                .mapToObj(i -> key + i)
                .filter(id -> calls(id).isEmpty())
                .toList();
        waiting.forEach(id -> two.timers().schedule("plain", id, ofHours(1)));
        Instant stale = Instant.now().plusMillis(101);
        eventually(() -> Instant.now().isAfter(stale));
        finish.countDown();

        eventually(
                () -> one.jdbc().queryForList(claimed, String.class, key + "%").isEmpty());
        assertThat(waiting).hasSize(70 - MOST_OF_ONE_NAME).allSatisfy(id -> {
            assertThat(calls(id)).isEmpty();
            assertThat(two.timers().cancel("plain", id)).isTrue();
        });
    }

    @Test
    void twoInstancesShareABacklogAndRunNothingTwice() {
        one.bean(DurableRuntime.class).stop();
        one.inTransaction(status ->
                IntStream.range(0, 200).forEach(i -> one.timers().schedule("atomic", key + i, Duration.ZERO)));
        one.bean(DurableRuntime.class).start();
        two.bean(DurableRuntime.class).start();
        eventually(this::isGone);
        IntStream.range(0, 200)
                .forEach(i -> assertThat(calls(key + i).size()
                                + two.bean(Scripted.class).calls(key + i).size())
                        .isOne());
    }

    @Test
    void aShutdownLetsARunningMethodFinish() throws Exception {
        CountDownLatch begun = new CountDownLatch(1);
        DurableRuntime runtime = one.bean(DurableRuntime.class);
        one.bean(Scripted.class).on(key, attempt -> {
            begun.countDown();
            eventually(() -> !runtime.isRunning());
            Thread.sleep(100);
            change(one);
        });
        one.timers().schedule("atomic", key, Duration.ZERO);
        begun.await();
        one.context().stop();
        try {
            assertThat(two.jdbc().queryForObject("select changes from " + orders + " where id = ?", int.class, key))
                    .isOne();
        } finally {
            one.context().start();
        }
        assertThat(isGone()).isTrue();
    }

    @Test
    void aRunThatIsInterruptedAtShutdownIsReleasedAtOnce() throws InterruptedException {
        one.bean(DurableRuntime.class).stop();
        CountDownLatch begun = new CountDownLatch(2);
        try (Instance leaving = Instance.start(
                url,
                List.of(Scripted.class, Lifecycle.class),
                "timer-wheel.durable.table=" + table,
                "spring.lifecycle.timeout-per-shutdown-phase=200ms")) {
            leaving.bean(Scripted.class).on(key, attempt -> {
                begun.countDown();
                try {
                    Thread.sleep(LONG.toMillis());
                } finally {
                    Thread.sleep(600); // its clean-up, which takes longer than the whole phase
                }
            });
            leaving.timers().schedule("plain", key, Instant.EPOCH);
            leaving.timers().schedule("atomic", key, Instant.EPOCH);
            begun.await();
        }
        assertThat(one.timers().dueAt("plain", key)).contains(Instant.EPOCH);
        assertThat(one.timers().dueAt("atomic", key)).contains(Instant.EPOCH);
        assertThat(one.jdbc().queryForList("select consecutive_failures from " + table, int.class))
                .containsOnly(0);
    }

    private List<Instant> calls(String id) {
        return one.bean(Scripted.class).calls(id);
    }

    private void change(Instance instance) {
        instance.jdbc().update("update " + orders + " set changes = changes + 1 where id = ?", key);
    }

    private int changes() {
        return one.jdbc().queryForObject("select changes from " + orders + " where id = ?", int.class, key);
    }

    private boolean isGone() {
        return one.jdbc()
                        .queryForObject(
                                "select count(*) from " + table + " where task_instance like ?", int.class, key + "%")
                == 0;
    }

    private static void eventually(Callable<Boolean> condition) {
        await().pollInterval(ofMillis(10)).atMost(LONG).until(condition);
    }

    @Configuration(proxyBeanMethods = false)
    @ImportAutoConfiguration(TimerWheelAutoConfiguration.class)
    static class Adapter {}

    @Configuration(proxyBeanMethods = false)
    @ImportAutoConfiguration(LifecycleAutoConfiguration.class)
    static class Lifecycle {}
}

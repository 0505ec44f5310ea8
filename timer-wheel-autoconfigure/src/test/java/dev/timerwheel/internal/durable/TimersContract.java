package dev.timerwheel.internal.durable;

import static java.time.Duration.ofDays;
import static java.time.Duration.ofHours;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.tuple;

import dev.timerwheel.TimerTemplate;
import dev.timerwheel.TimerWheel;
import dev.timerwheel.VirtualTime;
import dev.timerwheel.durable.DurableTimers;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import javax.sql.DataSource;
import org.assertj.core.api.InstanceOfAssertFactories;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.actuate.endpoint.SecurityContext;
import org.springframework.core.io.ByteArrayResource;
import org.springframework.core.io.ClassPathResource;
import org.springframework.jdbc.datasource.init.ResourceDatabasePopulator;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.transaction.support.TransactionTemplate;

/** What durable timers promise on every database, on virtual time. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
abstract class TimersContract {

    private final String table = Instance.newName();
    private final String effects = Instance.newName();

    private String url;
    private Instance app;
    private DurableTimers timers;
    private VirtualTime time;
    private Scripted methods;
    private String key;
    private Instant start;

    abstract String url();

    List<String> properties() {
        return List.of();
    }

    List<Class<?>> beans() {
        return List.of();
    }

    final Instance app() {
        return app;
    }

    @BeforeAll
    void startApplication() {
        String[] properties = Stream.concat(properties().stream(), Stream.of("timer-wheel.durable.table=" + table))
                .toArray(String[]::new);
        url = url();
        app = Instance.start(
                url,
                Stream.concat(beans().stream(), Stream.of(VirtualTime.class, Scripted.class))
                        .toList(),
                properties);
        timers = app.timers();
        time = app.bean(VirtualTime.class);
        methods = app.bean(Scripted.class);
        app.inTransaction(status -> app.jdbc().execute("create table " + effects + " (id varchar(100))"));
    }

    @AfterAll
    void closeApplication() {
        app.inTransaction(status -> app.jdbc().execute("drop table " + table + ", " + effects));
        app.close();
    }

    @BeforeEach
    void startAfresh() {
        app.inTransaction(status -> app.jdbc().update("delete from " + table));
        key = Instance.newName();
        start = time.clock().instant();
    }

    @ParameterizedTest
    @ValueSource(strings = {"plain", "atomic"})
    void firesOnceAtItsTimeAndIsThenGone(String name) {
        timers.schedule(name, key, ofMinutes(15));
        assertThat(timers.dueAt(name, key)).contains(start.plus(ofMinutes(15)));
        time.advance(ofMinutes(15).minusMillis(1));
        assertThat(methods.calls(key)).isEmpty();

        time.advance(ofDays(365));
        assertCalledAfter(ofMinutes(15));
        assertThat(rows()).isZero();
        assertThat(timers.cancel(name, key)).isFalse();
    }

    @Test
    void eachOfManyFiresAtItsOwnTimeHoweverFarApart() {
        List<Duration> delays =
                List.of(ofDays(40), ofMillis(3), ofDays(30), ofDays(30).plusMinutes(1), ofMillis(3), ofSeconds(11));
        for (int i = 0; i < delays.size(); i++) {
            timers.schedule("plain", key + i, delays.get(i));
        }
        time.advance(ofDays(40));
        for (int i = 0; i < delays.size(); i++) {
            assertThat(methods.calls(key + i)).containsExactly(start.plus(delays.get(i)));
        }
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 60})
    void aMovedTimerFiresOnlyAtItsNewTime(int seconds) {
        timers.schedule("plain", key, ofSeconds(5));
        timers.schedule("plain", key, start.plusSeconds(seconds));
        time.advance(ofHours(1));
        assertCalledAfter(ofSeconds(seconds));
    }

    @Test
    void aCancelledTimerNeverFires() {
        timers.schedule("plain", key, ofSeconds(5));
        assertThat(timers.cancel("plain", key)).isTrue();
        assertThat(timers.cancel("plain", key)).isFalse();
        assertThat(rows()).isZero();
        time.advance(ofHours(1));
        assertCalledAfter();
    }

    @Test
    void aRolledBackScheduleNeverFires() {
        app.inTransaction(status -> {
            timers.schedule("plain", key, ofSeconds(5));
            assertThat(timers.dueAt("plain", key)).isPresent();
            status.setRollbackOnly();
        });
        time.advance(ofHours(1));
        assertCalledAfter();
    }

    @Test
    void aRolledBackCancelStillFires() {
        timers.schedule("plain", key, ofSeconds(5));
        app.inTransaction(status -> {
            assertThat(timers.cancel("plain", key)).isTrue();
            status.setRollbackOnly();
        });
        time.advance(ofHours(1));
        assertCalledAfter(ofSeconds(5));
    }

    @Test
    void aScheduleFromACallbackAfterTheCommitIsKept() {
        app.inTransaction(status ->
                TransactionSynchronizationManager.registerSynchronization(new TransactionSynchronization() {
                    @Override
                    public void afterCommit() {
                        timers.schedule("plain", key, ofSeconds(1));
                    }

                    @Override
                    public void afterCompletion(int outcome) {
                        timers.schedule("atomic", key, ofSeconds(2));
                    }
                }));
        time.advance(ofHours(1));
        assertCalledAfter(ofSeconds(1), ofSeconds(2));
    }

    @Test
    void aReadOnlyTransactionIsRefusedAChangeAndGoesOn() {
        timers.schedule("plain", key, ofSeconds(1));
        TransactionTemplate readOnly = new TransactionTemplate(app.bean(PlatformTransactionManager.class));
        readOnly.setReadOnly(true);
        readOnly.executeWithoutResult(status -> {
            assertThatIllegalStateException()
                    .isThrownBy(() -> timers.schedule("plain", key, ofHours(1)))
                    .withMessageContaining("read-only");
            assertThatIllegalStateException()
                    .isThrownBy(() -> timers.cancel("plain", key))
                    .withMessageContaining("read-only");
            assertThat(timers.dueAt("plain", key)).contains(start.plusSeconds(1));
        });
    }

    @Test
    void keysThatDifferAtAllAreDifferentTimers() {
        List<String> keys = List.of("ab", "AB", "ab ", "áb", "😀", "😁", "'; --", "é".repeat(255));
        keys.forEach(each -> timers.schedule("plain", each, ofSeconds(1)));
        time.advance(ofSeconds(1));
        assertThat(keys).allSatisfy(each -> assertThat(methods.calls(each)).hasSize(1));
    }

    @Test
    void timesAreKeptToTheMicrosecondAndNeverRoundedDown() {
        timers.schedule("plain", key, Instant.parse("9999-03-29T01:30:00.123456001Z"));
        assertThat(timers.dueAt("plain", key)).contains(Instant.parse("9999-03-29T01:30:00.123457Z"));

        timers.schedule("plain", key, Instant.parse("0001-01-01T00:00:00Z"));
        time.advance(Duration.ZERO);
        assertCalledAfter(Duration.ZERO);
    }

    @ParameterizedTest
    @ValueSource(strings = {"plain", "atomic"})
    void aMethodThatThrowsIsRetriedWithAGrowingDelay(String name) {
        methods.on(key, attempt -> failIf(attempt < 14));
        timers.schedule(name, key, Duration.ZERO);
        time.advance(ofDays(1));
        assertThat(methods.calls(key))
                .extracting(call -> (int) Duration.between(start, call).toSeconds())
                .containsExactly(0, 1, 3, 7, 15, 31, 63, 127, 255, 511, 1023, 1623, 2223, 2823);
        assertThat(rows()).isZero();
    }

    @Test
    void aTransactionalEffectHappensOnceEvenAfterACheckedException() {
        methods.on(key, attempt -> {
            effect();
            failIf(attempt == 1);
        });
        timers.schedule("atomic", key, Duration.ZERO);
        time.advance(ofHours(1));
        assertThat(methods.calls(key)).hasSize(2);
        assertThat(effects()).isOne();
    }

    @Test
    void theRemovalIsPartOfTheMethodsTransaction() {
        List<Integer> rowsBeforeCommit = new ArrayList<>();
        methods.on(
                key,
                attempt -> TransactionSynchronizationManager.registerSynchronization(new TransactionSynchronization() {
                    @Override
                    public void beforeCommit(boolean readOnly) {
                        rowsBeforeCommit.add(rows());
                        if (attempt == 1) {
                            throw new IllegalStateException("the commit fails");
                        }
                    }
                }));
        timers.schedule("atomic", key, Duration.ZERO);
        time.advance(ofHours(1));
        assertThat(rowsBeforeCommit).containsExactly(0, 0);
    }

    @Test
    void aMethodThatTimesOutIsRetried() {
        methods.on(key, attempt -> {
            effect();
            if (attempt == 1) {
                new TimerTemplate(app.bean(TimerWheel.class)).run(Duration.ZERO, () -> {});
            }
        });
        timers.schedule("limited", key, Duration.ZERO);
        time.advance(ofHours(1));
        assertCalledAfter(Duration.ZERO, ofSeconds(1));
        assertThat(effects()).isOne();
    }

    @Test
    void callingTheMethodDirectlyLeavesItsTimerAlone() throws Exception {
        timers.schedule("atomic", key, ofSeconds(5));
        methods.atomic(key);
        assertThat(timers.dueAt("atomic", key)).isPresent();
    }

    @ParameterizedTest
    @ValueSource(strings = {"plain", "atomic"})
    void aMethodMayArmItsOwnTimerAgain(String name) {
        List<Optional<Instant>> seen = new ArrayList<>();
        methods.on(key, attempt -> {
            seen.add(timers.dueAt(name, key));
            if (attempt == 1) {
                timers.schedule(name, key, ofSeconds(3));
                seen.add(timers.dueAt(name, key));
            }
        });
        timers.schedule(name, key, ofSeconds(1));
        time.advance(ofHours(1));
        assertCalledAfter(ofSeconds(1), ofSeconds(4));
        assertThat(seen).containsExactly(Optional.empty(), Optional.of(start.plusSeconds(4)), Optional.empty());
    }

    @Test
    void aNewArmingTakesThePlaceOfARetry() {
        methods.on(key, attempt -> {
            if (attempt == 1) {
                timers.schedule("plain", key, ofMinutes(1));
            }
            failIf(attempt == 1);
        });
        timers.schedule("plain", key, Duration.ZERO);
        time.advance(ofHours(1));
        assertCalledAfter(Duration.ZERO, ofMinutes(1));
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aCancelDuringTheRunIsFalseAndDropsWhatWouldFollow(boolean fails) {
        List<Boolean> cancelled = new ArrayList<>();
        methods.on(key, attempt -> {
            timers.schedule("plain", key, ofSeconds(3));
            cancelled.add(timers.cancel("plain", key));
            failIf(fails);
        });
        timers.schedule("plain", key, Duration.ZERO);
        time.advance(ofHours(1));
        assertThat(cancelled).containsExactly(false);
        assertThat(rows()).isZero();
    }

    @Test
    void aTimerOfAnUnknownNameIsNeverTouched() {
        insert("gone", "waits", false);
        insert("gone", "ran", true);
        insert("PLAIN", key, false);
        insert("plain", "dead", true);
        String foreign = "select * from " + table + " where task_name <> 'plain' order by task_instance";
        List<Map<String, Object>> before = app.jdbc().queryForList(foreign);
        time.advance(ofDays(400));
        assertThat(app.jdbc().queryForList(foreign)).hasSize(3).isEqualTo(before);
        assertCalledAfter();
    }

    @Test
    void aTimerUnderAFormerNameFiresMovesAndCancelsAsItsOwn() {
        for (String each : List.of(key, key + "moved", key + "cancelled")) {
            insert("renamed", each, false);
            postpone(each, ofSeconds(20));
        }
        assertThat(timers.dueAt("atomic", key)).contains(start.plusSeconds(20));
        timers.schedule("atomic", key + "moved", ofMinutes(1));
        assertThat(timers.cancel("renamed", key + "cancelled")).isTrue();
        assertThat(rows()).isEqualTo(2);
        restart();
        time.advance(ofHours(1));
        assertCalledAfter(ofSeconds(20));
        assertThat(methods.calls(key + "moved")).containsExactly(start.plusSeconds(60));
        assertThat(rows()).isZero();
    }

    @Test
    void aTimerThatIsMovedWhileItRunsUnderAFormerNameDoesNotFireBesideThatRun() {
        insert("renamed", key, true);
        restart();
        timers.schedule("atomic", key, Duration.ZERO);
        time.advance(ofHours(1));
        assertCalledAfter(ofSeconds(30));
    }

    @Test
    void anOperatorFindsRunsAndCancelsTimers() {
        DurableTimersEndpoint endpoint = new DurableTimersEndpoint(app.bean(DurableRuntime.class));
        String[] plain = {"plain"};
        methods.on(key, attempt -> {
            throw new IllegalStateException("é\0<b>" + "x".repeat(100_000), new IOException("root"));
        });
        timers.schedule("plain", "soon", ofMillis(500));
        timers.schedule("plain", "later", ofHours(1));
        timers.schedule("plain", key, Duration.ZERO);
        time.advance(ofMillis(100));
        assertThat(endpoint.timers(plain, null, null).getBody().get("timers"))
                .asInstanceOf(InstanceOfAssertFactories.LIST)
                .extracting("key", "state", "failures")
                .containsExactly(tuple(key, "failing", 1), tuple("soon", "pending", 0), tuple("later", "pending", 0));
        assertThat(endpoint.timers(plain, null, key).getBody().toString())
                .contains("lastError=java.lang.IllegalStateException: é\0<b>x", "lastFailedAt=")
                .hasSizeLessThan(1500);

        assertThat(endpoint.runNow(SecurityContext.NONE, plain, null, null, "true")
                        .getBody())
                .containsEntry("due", 1);
        assertThat(endpoint.runNow(SecurityContext.NONE, plain, null, "later", null)
                        .getBody())
                .containsEntry("due", 1);
        time.advance(Duration.ZERO);
        assertCalledAfter(Duration.ZERO, ofMillis(100));
        assertThat(timers.dueAt("plain", "later")).isEmpty();
        assertThat(timers.dueAt("plain", "soon")).isPresent();

        insert("gone", "waits", false);
        insert("gone", "runs", true);
        String[] gone = {"gone"};
        assertThat(endpoint.runNow(SecurityContext.NONE, gone, null, "runs", null)
                        .getStatus())
                .isEqualTo(409);
        assertThat(endpoint.cancel(SecurityContext.NONE, gone, null, "waits").getStatus())
                .isEqualTo(200);
        assertThat(endpoint.cancel(SecurityContext.NONE, gone, null, "waits").getStatus())
                .isEqualTo(404);
        timers.schedule("plain", key, ofHours(1));
        assertThat(endpoint.timers(plain, null, key).getBody().toString())
                .contains("pending")
                .doesNotContain("last");
    }

    @Test
    void aRunIsCountedWithItsAgeHoweverLongAgoItWasDue() {
        DurableRuntime runtime = app.bean(DurableRuntime.class);
        List<TimerCount> seen = new ArrayList<>();
        methods.on(key, attempt -> seen.addAll(runtime.queries().count(List.of(), start.plus(ofMinutes(5)))));
        timers.schedule("plain", key, Instant.EPOCH);
        time.advance(Duration.ZERO);
        assertThat(seen).extracting("running", "oldestRunningMillis").containsExactly(tuple(1L, 300_000L));
    }

    @Test
    void aDeadInstancesRunIsTakenOverAfterThirtySeconds() {
        restart();
        insert("atomic", key, true);
        time.advance(ofHours(1));
        assertCalledAfter(ofSeconds(30));
    }

    @Test
    void aRunWhoseHeartbeatsCouldNotBeWrittenGetsTimeToSendOne() {
        // As after an outage, or after a long transaction that held the row.
        insert("plain", key, true);
        heartbeat(start.minus(ofMinutes(5)));
        restart();
        time.advance(ofSeconds(5));
        heartbeat(start.plusSeconds(5));
        time.advance(ofHours(1));
        assertCalledAfter(ofSeconds(35));
    }

    @Test
    void aTimerThatAnotherInstanceArmedIsOnTime() {
        restart();
        time.advance(ofSeconds(1));
        insert("plain", key, false);
        app.inTransaction(
                status -> app.jdbc().update("update " + table + " set execution_time = execution_time + 12345000"));
        time.advance(ofHours(1));
        assertCalledAfter(ofMillis(13_345));
    }

    @Test
    void aStoppedApplicationFiresNothingUntilItStartsAgain() {
        timers.schedule("plain", key, ofSeconds(1));
        app.context().stop();
        timers.schedule("atomic", key, ofSeconds(70));
        time.advance(ofMinutes(1));
        assertCalledAfter();

        app.context().start();
        time.advance(ofHours(1));
        assertCalledAfter(ofMinutes(1), ofSeconds(70));
    }

    @Test
    void countsEachName() {
        methods.on(key, attempt -> failIf(true));
        timers.schedule("plain", key, Duration.ZERO);
        timers.schedule("plain", "distant", ofDays(1));
        insert("renamed", "later", false);
        postpone("later", ofMinutes(1));
        insert("gone", "a", false);
        insert("gone", "b", true);
        time.advance(ofSeconds(10));
        assertThat(app.bean(DurableRuntime.class).counts())
                .contains(
                        new TimerCount("atomic", true, 1, 0, 0, 0, null, start.plusSeconds(60)),
                        new TimerCount("gone", false, 1, 1, 0, 1, 10_000L, start),
                        new TimerCount("plain", true, 2, 0, 1, 0, null, start.plusSeconds(15)));
    }

    @Test
    void opensAndFiresADumpOfFormatOne() throws IOException {
        String dumped = Instance.newName();
        String dialect =
                app.bean(DurableRuntime.class).table().schema.open().name().toLowerCase(Locale.ROOT);
        String dump = new ClassPathResource("durable/format-1-" + dialect + ".sql")
                .getContentAsString(StandardCharsets.UTF_8);
        ResourceDatabasePopulator script = new ResourceDatabasePopulator(
                new ByteArrayResource(dump.replace("timer_wheel_timers", dumped).getBytes(StandardCharsets.UTF_8)));
        script.setSqlScriptEncoding("UTF-8");
        script.execute(app.bean(DataSource.class));

        try (Instance later = Instance.start(
                url,
                List.of(VirtualTime.class, Scripted.class),
                "timer-wheel.durable.table=" + dumped,
                "timer-wheel.durable.initialize-schema=never")) {
            later.bean(VirtualTime.class).advance(ofDays(30));
            Scripted fired = later.bean(Scripted.class);
            assertThat(fired.calls("failed")).containsExactly(Instant.parse("2000-01-01T00:00:04Z"));
            assertThat(fired.calls("running")).containsExactly(Instant.parse("2000-01-01T00:00:32Z"));
            assertThat(fired.calls("rearmed")).containsExactly(Instant.parse("2000-01-01T00:10:00Z"));
            assertThat(fired.calls("waiting")).containsExactly(Instant.parse("2000-01-01T01:00:00Z"));
            // Due at .123456, and the wheel ticks each millisecond.
            assertThat(fired.calls("Waiting é😀 ")).containsExactly(Instant.parse("2000-01-01T02:00:00.124Z"));
            assertThat(fired.calls("dropped")).isEmpty();
            assertThat(later.jdbc().queryForList("select task_name from " + dumped, String.class))
                    .containsExactly("retired");
        } finally {
            app.inTransaction(status -> app.jdbc().execute("drop table " + dumped));
        }
    }

    private void heartbeat(Instant at) {
        app.inTransaction(status -> app.jdbc().update("update " + table + " set last_heartbeat = ?", Micros.floor(at)));
    }

    private void postpone(String id, Duration delay) {
        app.inTransaction(status -> app.jdbc()
                .update(
                        "update " + table + " set execution_time = ? where task_instance = ?",
                        Micros.floor(start.plus(delay)),
                        id));
    }

    private void restart() {
        app.context().stop();
        app.context().start();
    }

    private void insert(String name, String id, boolean picked) {
        long now = Micros.floor(time.clock().instant());
        app.inTransaction(status -> app.jdbc()
                .update(
                        "insert into " + table
                                + " (task_name, task_instance, execution_time, picked, last_heartbeat, version) values (?, ?, ?, ?, ?, 7)",
                        name,
                        id,
                        now,
                        picked,
                        now));
    }

    private void assertCalledAfter(Duration... delays) {
        assertThat(methods.calls(key))
                .isEqualTo(Stream.of(delays).map(start::plus).toList());
    }

    private void effect() {
        app.jdbc().update("insert into " + effects + " values (?)", key);
    }

    private int effects() {
        return app.jdbc().queryForObject("select count(*) from " + effects + " where id = ?", int.class, key);
    }

    private int rows() {
        return app.jdbc().queryForObject("select count(*) from " + table, int.class);
    }

    private static void failIf(boolean fail) throws IOException {
        if (fail) {
            throw new IOException("on purpose");
        }
    }
}

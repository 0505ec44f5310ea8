package dev.timerwheel.internal.durable;

import static java.time.Duration.ofMillis;

import dev.timerwheel.durable.DurableTimer;
import java.io.IOException;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.transaction.TransactionStatus;
import org.springframework.transaction.annotation.Transactional;

/**
 * One JVM of a {@link Fleet}. It arms, moves and cancels timers, and notes in the same transaction what must come of
 * that in the table {@code plan}. Its timer methods note what did in {@code effects}.
 */
class FleetMember {

    static final String READY = "member is ready";
    static final String TRAPPED = "member is inside a method";
    static final String PROBED = "member has fired the probe ";

    private static final AtomicBoolean trap = new AtomicBoolean();

    @Autowired
    JdbcTemplate jdbc;

    /** A line on standard input makes the next transactional method hang, and the input's end ends the JVM. */
    public static void main(String[] arguments) throws IOException {
        Instance app = Instance.start(
                System.getenv("FLEET_URL"),
                List.of(FleetMember.class),
                "timer-wheel.durable.poll-interval=1s",
                "timer-wheel.durable.recover-after=3s",
                "spring.datasource.hikari.connection-timeout=1000",
                "spring.datasource.hikari.validation-timeout=250");
        new Thread(() -> work(app)).start();
        System.out.println(READY);
        while (System.in.read() >= 0) {
            trap.set(true);
        }
        Runtime.getRuntime().halt(0);
    }

    @DurableTimer("once")
    @Transactional
    void once(String key) throws InterruptedException {
        effect(key);
        if (trap.getAndSet(false)) {
            System.out.println(TRAPPED);
            Thread.sleep(Long.MAX_VALUE);
        }
    }

    @DurableTimer("at-least-once")
    void atLeastOnce(String key) {
        effect(key);
    }

    @DurableTimer("probe")
    void probe(String key) {
        System.out.println(PROBED + key);
    }

    private void effect(String key) {
        jdbc.update("insert into effects values (?, ?)", key, System.currentTimeMillis());
    }

    private static void work(Instance app) {
        Random random = new Random();
        while (true) {
            try {
                app.inTransaction(status -> {
                    arm(app, random);
                    rollBackSome(status, random);
                });
                for (int i = 0; i < 2; i++) {
                    app.inTransaction(status -> {
                        moveOrCancel(app, status, random);
                        rollBackSome(status, random);
                    });
                }
            } catch (RuntimeException e) {
                System.out.println("The database is away: " + e);
            }
            LockSupport.parkNanos(ofMillis(20).toNanos());
        }
    }

    private static void rollBackSome(TransactionStatus status, Random random) {
        if (random.nextInt(8) == 0) {
            status.setRollbackOnly();
        }
    }

    private static void arm(Instance app, Random random) {
        for (Map<String, Object> row :
                app.jdbc().queryForList("select * from plan where due is null limit 5 for update skip locked")) {
            schedule(app, (String) row.get("name"), (String) row.get("id"), random);
        }
    }

    /** Rolls back if the timer has fired or is running, so that the plan says exactly what is to happen. */
    private static void moveOrCancel(Instance app, TransactionStatus status, Random random) {
        List<Map<String, Object>> rows = app.jdbc()
                .queryForList(
                        "select * from plan where due > ? and not cancelled and moves < 2 order by due limit 1 for update skip locked",
                        System.currentTimeMillis() - 50 + random.nextInt(1000));
        for (Map<String, Object> row : rows) {
            String name = (String) row.get("name");
            String key = (String) row.get("id");
            boolean inTime;
            if (random.nextInt(3) == 0) {
                inTime = app.timers().cancel(name, key);
                app.jdbc().update("update plan set cancelled = true where id = ?", key);
            } else {
                schedule(app, name, key, random);
                inTime = !app.jdbc()
                        .queryForObject(
                                "select picked from timer_wheel_timers where task_name = ? and task_instance = ?",
                                boolean.class,
                                name,
                                key);
            }
            if (!inTime
                    || app.jdbc()
                            .queryForObject("select exists (select from effects where id = ?)", boolean.class, key)) {
                status.setRollbackOnly();
            }
        }
    }

    private static void schedule(Instance app, String name, String key, Random random) {
        long due = System.currentTimeMillis() + random.nextInt(2000);
        app.timers().schedule(name, key, Instant.ofEpochMilli(due));
        app.jdbc().update("update plan set due = ?, moves = moves + 1 where id = ?", due, key);
    }
}

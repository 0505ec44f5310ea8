package dev.timerwheel.internal.tx;

import static java.time.Duration.ofMillis;
import static org.assertj.core.api.Assertions.assertThat;

import dev.timerwheel.TimeoutMode;
import dev.timerwheel.TimerTemplate;
import dev.timerwheel.WheelTimeoutException;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfEnvironmentVariable;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.jdbc.core.JdbcTemplate;

/** Transfers whose deadlines fall at random, in real time: each balance matches what the callers were told. */
@Tag("slow")
class TransfersTest {

    private static final long SEED = Long.getLong("transfers.seed", 1);
    private static final int TRANSFERS = Integer.getInteger("transfers.count", 240);
    private static final int THREADS = 4;
    private static final int ACCOUNTS = 16;

    private final Map<Integer, Told> told = new ConcurrentHashMap<>();

    private Bank bank;
    private TimerTemplate timers;
    private JdbcTemplate jdbc;
    private String sleep;

    private enum Told {
        MOVED,
        /** The order was stored, but the transfer's timeout was answered or caught. */
        NOT_MOVED,
        NOTHING_STORED,
        IN_DOUBT
    }

    @Test
    @EnabledIfEnvironmentVariable(named = Database.POSTGRES, matches = ".+")
    void onPostgres() {
        run(Database.postgres(), Bank.Jdbc.class, "select pg_sleep(?)");
    }

    @Test
    @EnabledIfEnvironmentVariable(named = Database.POSTGRES, matches = ".+")
    void onPostgresUnderJpa() {
        run(Database.postgres(), JoinedJpaContract.Jpa.class, "select pg_sleep(?)");
    }

    @Test
    @EnabledIfEnvironmentVariable(named = Database.MARIADB, matches = ".+")
    void onMariaDb() {
        run(Database.mariaDb(), Bank.Jdbc.class, "select sleep(?)");
    }

    private void run(Database database, Class<?> manager, String sleepQuery) {
        try (ConfigurableApplicationContext context = Bank.start(database, manager)) {
            bank = context.getBean(Bank.class);
            timers = context.getBean(TimerTemplate.class);
            jdbc = context.getBean(JdbcTemplate.class);
            sleep = sleepQuery;
            jdbc.execute("create table accounts (id int primary key, balance int not null)");
            jdbc.execute("create table transfers (id int primary key, moved boolean not null)");
            try {
                IntStream.range(0, ACCOUNTS).forEach(id -> jdbc.update("insert into accounts values (?, 0)", id));
                IntStream.range(0, THREADS)
                        .mapToObj(first -> CompletableFuture.runAsync(
                                () -> IntStream.iterate(first, id -> id < TRANSFERS, id -> id + THREADS)
                                        .forEach(id -> told.put(id, attempt(id))),
                                task -> new Thread(task).start()))
                        .toList()
                        .forEach(CompletableFuture::join);
                audit();
            } finally {
                jdbc.execute("drop table accounts, transfers");
            }
        }
    }

    private void audit() {
        List<Integer> orders = jdbc.queryForList("select id from transfers", Integer.class);
        List<Integer> moved = jdbc.queryForList("select id from transfers where moved", Integer.class);
        told.forEach((id, answer) -> {
            Told stored = moved.contains(id) ? Told.MOVED : orders.contains(id) ? Told.NOT_MOVED : Told.NOTHING_STORED;
            assertThat(answer).as("transfer %d of seed %d", id, SEED).isIn(stored, Told.IN_DOUBT);
        });
        int[] balances = new int[ACCOUNTS];
        for (int id : moved) {
            balances[payer(id)] -= id;
            balances[payer(id) + 1] += id;
        }
        assertThat(jdbc.queryForList("select balance from accounts order by id", Integer.class))
                .as("balances of seed %d", SEED)
                .isEqualTo(IntStream.of(balances).boxed().toList());
        assertThat(told.values()).contains(Told.MOVED, Told.NOT_MOVED, Told.NOTHING_STORED);
    }

    /** Each pays the next account, so that the locks form no cycle. */
    private static int payer(int id) {
        return id % (ACCOUNTS - 1);
    }

    private Told attempt(int id) {
        Random random = new Random(new Random(SEED * 1_000_003 + id).nextLong());
        AtomicBoolean moved = new AtomicBoolean();
        Runnable order = () -> bank.transaction(() -> {
            jdbc.update("insert into transfers values (?, false)", id);
            limited(random, () -> dawdle(random));
            moved.set(limited(random, () -> transfer(id, random)));
        });
        try {
            if (random.nextBoolean()) {
                order.run();
            } else {
                timers.run(ofMillis(1 + random.nextInt(200)), order::run);
            }
            return moved.get() ? Told.MOVED : Told.NOT_MOVED;
        } catch (WheelTimeoutException timeout) {
            return switch (timeout.getTransactionOutcome()) {
                case COMMITTED -> moved.get() ? Told.MOVED : Told.NOT_MOVED;
                case UNKNOWN -> Told.IN_DOUBT;
                case NONE, ROLLED_BACK -> Told.NOTHING_STORED;
            };
        } catch (RuntimeException commitRefused) {
            return Told.NOTHING_STORED;
        }
    }

    private void transfer(int id, Random random) {
        dawdle(random);
        jdbc.update("update accounts set balance = balance - ? where id = ?", id, payer(id));
        limited(random, () -> dawdle(random));
        jdbc.update("update accounts set balance = balance + ? where id = ?", id, payer(id) + 1);
        jdbc.update("update transfers set moved = true where id = ?", id);
    }

    /** Returns false if the step has timed out, whether its fallback answered or its timeout was caught. */
    private boolean limited(Random random, Runnable step) {
        try {
            if (random.nextBoolean()) {
                return bank.timed(step).equals("done");
            }
            timers.withMode(random.nextBoolean() ? TimeoutMode.INTERRUPT : TimeoutMode.COOPERATIVE)
                    .run(ofMillis(1 + random.nextInt(80)), step::run);
            return true;
        } catch (WheelTimeoutException caught) {
            return false;
        }
    }

    /** Takes up to 60 ms, in the database or outside it, and mostly much less. */
    private void dawdle(Random random) {
        double seconds = 0.06 * Math.pow(random.nextDouble(), 4);
        if (random.nextBoolean()) {
            jdbc.queryForList(sleep, seconds);
        } else {
            LockSupport.parkNanos((long) (seconds * 1e9));
        }
    }
}

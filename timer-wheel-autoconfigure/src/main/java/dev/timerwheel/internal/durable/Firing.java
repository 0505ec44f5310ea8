package dev.timerwheel.internal.durable;

import com.github.kagkarlsson.scheduler.CurrentlyExecuting;
import com.github.kagkarlsson.scheduler.Scheduler;
import com.github.kagkarlsson.scheduler.jdbc.DefaultJdbcCustomization;
import com.github.kagkarlsson.scheduler.jdbc.JdbcCustomization;
import com.github.kagkarlsson.scheduler.jdbc.JdbcTaskRepositoryContext;
import com.github.kagkarlsson.scheduler.task.Execution;
import com.github.kagkarlsson.scheduler.task.Task;
import com.github.kagkarlsson.scheduler.task.helper.Tasks;
import dev.timerwheel.TimerTemplate;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.Executors;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import org.springframework.util.ClassUtils;

/**
 * Fires timers from one {@code start} of the application to its {@code stop}, since db-scheduler cannot restart.
 * db-scheduler polls when the {@link Poller} tells it to, claims with our statement, and hands each run to the
 * {@link Dispatcher}.
 *
 * <p>Spring loads this class in every application, as the type of a bean's field. So it must extend nothing of
 * db-scheduler's.
 */
final class Firing {

    private final Runs runs;
    private final DurableProperties settings;
    private final boolean virtual;
    private final Dispatcher dispatcher;
    private final KeptConnection connection;
    private final MethodThreads methods;
    private final ScheduledExecutorService housekeeping = discardingAfterShutdown();
    private final Poller poller;
    private final Scheduler scheduler;

    private volatile boolean stopping;

    Firing(Runs runs, int poolSize) {
        this.runs = runs;
        this.settings = runs.runtime.settings;
        this.virtual = runs.runtime.wheel().isVirtual();
        int threads = virtual ? 1 : settings.threads();
        // Half of the pool is the application's, and one of our half is the kept connection.
        int transactions = Math.max(1, poolSize / 2 - 1);
        int ahead = virtual ? 0 : threads * Dispatcher.MOST_AHEAD_PER_THREAD;
        List<List<String>> names =
                runs.runtime.distinctMethods().stream().map(TimerMethod::names).toList();
        Dispatcher.Capacity capacity = new Dispatcher.Capacity(threads, transactions, ahead);
        this.dispatcher = new Dispatcher(names, capacity, runs.transactions::isTransactional);
        BooleanSupplier keep = () -> poolSize >= PoolSize.LEAST && dispatcher.holdsClaims();
        this.connection = new KeptConnection(runs.database.dataSource, settings.statementTimeout(), keep);
        this.methods = new MethodThreads(threads);
        this.poller = new Poller(runs, dispatcher, connection, virtual ? Runnable::run : housekeeping, this::claim);
        // Its own heartbeats would wait for a locked row, and its takeovers give no grace. So they get no thread.
        ScheduledExecutorService none = discardingAfterShutdown();
        none.shutdown();
        List<Task<?>> tasks =
                dispatcher.names().stream().<Task<?>>map(this::task).toList();
        this.scheduler = Scheduler.create(runs.database.dataSource, tasks)
                .tableName(settings.table())
                .jdbcCustomization(new Claiming())
                .threads(threads)
                .pollUsingLockAndFetch(0, 1e9 / threads) // the dispatcher sets the limit
                .pollingInterval(settings.pollInterval())
                .executorService(methods)
                .dueExecutor(Executors.newSingleThreadExecutor(DurableThreads.named("claim-", false)))
                .housekeeperExecutor(none)
                .shutdownMaxWait(runs.runtime.shutdownWait)
                .build();
    }

    private static ScheduledExecutorService discardingAfterShutdown() {
        return new ScheduledThreadPoolExecutor(1, DurableThreads.named("poll-", false), (late, pool) -> {});
    }

    private Task<Void> task(String name) {
        return Tasks.custom(name, Void.class).onFailure((run, operations) -> {}).execute((instance, context) -> {
            run(context.getExecution());
            return (run, operations) -> {};
        });
    }

    private void run(Execution claim) {
        connection.renewIfOld();
        runs.run(claim, () -> stopping);
    }

    void start(TimerTemplate timers) {
        poller.start(timers);
        if (!virtual) {
            scheduler.start();
            long nanos = settings.heartbeatInterval().toNanos();
            var unused = housekeeping.scheduleAtFixedRate(this::sendHeartbeats, nanos, nanos, TimeUnit.NANOSECONDS);
        }
    }

    void wake(ClaimLane.Due due) {
        dispatcher.expect(due);
        poller.wake();
    }

    /** Claims no more. Another thread gives back what has not begun, waits for the methods and then interrupts them. */
    CompletableFuture<?> stop() {
        stopping = true;
        poller.stop();
        return DurableThreads.start(() -> {
            dispatch();
            scheduler.stop();
            methods.awaitReleases();
            housekeeping.shutdown();
            connection.releaseUnlessNeeded();
            return true;
        });
    }

    private void sendHeartbeats() {
        List<CurrentlyExecuting> running = scheduler.getCurrentlyExecuting();
        if (!running.isEmpty()) {
            poller.attempt(sql -> running.forEach(run -> runs.heartbeat(sql, run.getExecution())));
        }
    }

    /** db-scheduler claims on a thread of its own alone. On virtual time all runs on the thread that advances it. */
    private void claim() {
        if (virtual) {
            poller.claim().forEach(claim -> methods.execute(() -> run(claim)));
        } else {
            scheduler.triggerCheckForDueExecutions();
        }
    }

    private void dispatch() {
        if (stopping) {
            dispatcher.removeWaiting().forEach(Runnable::run); // each releases its timer
        }
        Executor threads = virtual ? Runnable::run : methods::start;
        for (Dispatcher.Run next = dispatcher.start(); next != null; next = dispatcher.start()) {
            Dispatcher.Run run = next;
            threads.execute(() -> {
                try {
                    run.work().run();
                } finally {
                    dispatcher.ended(run, System.nanoTime());
                    dispatch();
                    connection.releaseUnlessNeeded();
                    poller.wake();
                }
            });
        }
    }

    private final class MethodThreads extends ThreadPoolExecutor {

        MethodThreads(int count) {
            super(count, count, 0, TimeUnit.SECONDS, new LinkedBlockingQueue<>(), DurableThreads.named("", false));
            setRejectedExecutionHandler((late, pool) -> late.run());
        }

        @Override
        public void execute(Runnable run) {
            dispatcher.add(run);
            dispatch();
        }

        void start(Runnable run) {
            super.execute(run);
        }

        /** After its interrupt db-scheduler waits only as long as it did before, which may be no time at all. */
        void awaitReleases() {
            try {
                var unused = awaitTermination(5, TimeUnit.SECONDS);
            } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
            }
        }
    }

    private final class Claiming extends DefaultJdbcCustomization {

        Claiming() {
            super(true);
            // A version that does not call our method would start well, and then never fire.
            Class<?>[] parameters = {JdbcTaskRepositoryContext.class, Instant.class, int.class, boolean.class};
            if (!ClassUtils.hasMethod(JdbcCustomization.class, "lockAndFetchSingleStatement", parameters)) {
                throw new NoSuchMethodError("JdbcCustomization.lockAndFetchSingleStatement");
            }
        }

        @Override
        public boolean supportsSingleStatementLockAndFetch() {
            return true;
        }

        @Override
        public List<Execution> lockAndFetchSingleStatement(
                JdbcTaskRepositoryContext context, Instant now, int limit, boolean byPriority) {
            return poller.claim();
        }
    }
}

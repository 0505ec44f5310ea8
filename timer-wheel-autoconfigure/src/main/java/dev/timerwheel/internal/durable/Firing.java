package dev.timerwheel.internal.durable;

import com.github.kagkarlsson.scheduler.CurrentlyExecuting;
import com.github.kagkarlsson.scheduler.Scheduler;
import com.github.kagkarlsson.scheduler.jdbc.DefaultJdbcCustomization;
import com.github.kagkarlsson.scheduler.jdbc.JdbcCustomization;
import com.github.kagkarlsson.scheduler.jdbc.JdbcTaskRepositoryContext;
import com.github.kagkarlsson.scheduler.logging.LogLevel;
import com.github.kagkarlsson.scheduler.task.Execution;
import com.github.kagkarlsson.scheduler.task.Task;
import com.github.kagkarlsson.scheduler.task.helper.Tasks;
import dev.timerwheel.TimerTemplate;
import java.time.Instant;
import java.util.Collection;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executors;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.Stream;
import javax.sql.DataSource;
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
    private final Dispatcher dispatcher;
    private final KeptConnection connection;
    private final MethodThreads methods;
    private final ScheduledThreadPoolExecutor housekeeping =
            new ScheduledThreadPoolExecutor(1, Threads.named("poll-", false), new ThreadPoolExecutor.DiscardPolicy());
    private final Poller poller;
    private final Scheduler scheduler;

    private final AtomicReference<List<Execution>> virtualClaim = new AtomicReference<>(List.of());

    private volatile CompletableFuture<Runnable> virtualRun = new CompletableFuture<>();
    private volatile boolean stopping;

    Firing(Runs runs, Collection<List<String>> names, int poolSize) {
        DurableSettings settings = runs.settings;
        int threads = settings.threads();
        // Half of the pool is the application's, and one of our half is the kept connection.
        Dispatcher.Capacity capacity = runs.virtual
                ? new Dispatcher.Capacity(1, 1, 0)
                : new Dispatcher.Capacity(
                        threads, Math.max(1, poolSize / 2 - 1), threads * Dispatcher.MOST_AHEAD_PER_THREAD);
        DataSource dataSource = runs.claims.schema.database.dataSource;
        this.runs = runs;
        this.dispatcher = new Dispatcher(names, capacity, runs.transactions::isTransactional);
        this.connection = new KeptConnection(
                dataSource,
                settings.statementTimeout(),
                poolSize < PoolSize.LEAST ? () -> false : dispatcher::holdsClaims);
        this.methods = new MethodThreads(threads);
        this.poller = new Poller(
                runs, dispatcher, connection, runs.virtual ? Runnable::run : housekeeping, this::requestClaim);
        // Its own heartbeats would wait for a locked row, and its takeovers give no grace. So it gets no thread for
        // them.
        ScheduledExecutorService none = new ScheduledThreadPoolExecutor(0, new ThreadPoolExecutor.DiscardPolicy());
        none.shutdown();
        this.scheduler = Scheduler.create(
                        dataSource,
                        dispatcher.names().stream().<Task<?>>map(this::task).toList())
                .tableName(settings.table())
                .jdbcCustomization(new Claiming())
                .threads(threads)
                .pollUsingLockAndFetch(
                        0, 2.0 * (names.size() + 1) * (Dispatcher.MOST_AHEAD_PER_THREAD + 1)) // never the limit
                .pollingInterval(settings.pollInterval())
                .executorService(methods)
                .dueExecutor(Executors.newSingleThreadExecutor(Threads.named("claim-", false)))
                .housekeeperExecutor(none)
                .shutdownMaxWait(settings.shutdownWait())
                .failureLogging(LogLevel.OFF, false)
                .build();
    }

    private Task<Void> task(String name) {
        return Tasks.custom(name, Void.class)
                .onFailure((run, operations) ->
                        runs.failed(run.getExecution(), run.getCause().orElseThrow(), stopping))
                .execute((instance, context) -> {
                    connection.renewIfOld();
                    Runnable end = runs.run(context.getExecution(), stopping);
                    return (completion, operations) -> end.run();
                });
    }

    void start(TimerTemplate timers) {
        scheduler.start();
        poller.start(timers);
        if (!runs.virtual) {
            long nanos = runs.settings.heartbeatInterval().toNanos();
            var unused = housekeeping.scheduleAtFixedRate(this::sendHeartbeats, nanos, nanos, TimeUnit.NANOSECONDS);
        }
    }

    void wake(Due due) {
        dispatcher.expect(due);
        poller.wake();
    }

    /** Claims no more from now on. */
    void halt() {
        stopping = true;
        poller.stop();
    }

    /** Gives back what has not begun, waits for the methods that run, and then interrupts them. */
    void stop() {
        dispatch();
        scheduler.stop();
        housekeeping.shutdown();
        connection.releaseUnlessNeeded();
    }

    private void sendHeartbeats() {
        List<CurrentlyExecuting> running = scheduler.getCurrentlyExecuting();
        if (!running.isEmpty()) {
            poller.attempt(sql -> running.forEach(run -> runs.heartbeat(sql, run.getExecution())));
        }
    }

    private void requestClaim() {
        if (!runs.virtual) {
            scheduler.triggerCheckForDueExecutions();
            return;
        }
        // The thread that advances the time claims one timer, and runs what db-scheduler makes of it.
        for (Execution claim : poller.claim()) {
            CompletableFuture<Runnable> run = new CompletableFuture<>();
            virtualRun = run;
            virtualClaim.set(List.of(claim));
            scheduler.triggerCheckForDueExecutions();
            dispatcher.add(Threads.await(run, Database.LONG_TIMEOUT));
            dispatch();
        }
    }

    private void dispatch() {
        if (stopping) {
            dispatcher.removeWaiting().forEach(Runnable::run); // each releases its timer
        }
        Stream.generate(dispatcher::start)
                .takeWhile(Objects::nonNull)
                .forEach(run -> methods.start(() -> {
                    try {
                        run.work().run();
                    } finally {
                        dispatcher.ended(run, System.nanoTime());
                        dispatch();
                        connection.releaseUnlessNeeded();
                        poller.wake();
                    }
                }));
    }

    private final class MethodThreads extends ThreadPoolExecutor {

        MethodThreads(int count) {
            super(
                    count,
                    count,
                    0,
                    TimeUnit.SECONDS,
                    new LinkedBlockingQueue<>(),
                    Threads.named("", false),
                    (late, pool) -> late.run());
        }

        @Override
        public void execute(Runnable run) {
            if (runs.virtual) {
                virtualRun.complete(run);
            } else {
                dispatcher.add(run);
                dispatch();
            }
        }

        void start(Runnable run) {
            if (runs.virtual) {
                run.run();
            } else {
                super.execute(run);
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
            return runs.virtual ? virtualClaim.getAndSet(List.of()) : poller.claim();
        }
    }
}

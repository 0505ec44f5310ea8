package dev.timerwheel.internal.durable;

import dev.timerwheel.TimerTemplate;
import dev.timerwheel.TimerWheel;
import dev.timerwheel.durable.DurableTimers;
import dev.timerwheel.internal.WheelInternals;
import java.time.Clock;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeUnit;
import javax.sql.DataSource;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.DisposableBean;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.context.SmartLifecycle;
import org.springframework.util.ClassUtils;

/**
 * Internal. Turns durable timers on if the application uses them, and starts and stops their firing. Until then it
 * touches no database, and loads no class of db-scheduler or of Spring's JDBC support.
 */
public final class DurableRuntime implements SmartInitializingSingleton, SmartLifecycle, DisposableBean {

    private static final Log LOG = LogFactory.getLog(DurableRuntime.class);
    private static final String ENGINE = "com.github.kagkarlsson:db-scheduler:16.7.1";

    final DurableProperties settings;

    /** How long a running method may take to finish before it is interrupted. */
    final Duration shutdownWait;

    final List<Runs.Listener> listeners = new CopyOnWriteArrayList<>();

    /** Completes once durable timers are on. */
    final CompletableFuture<Set<TimerMethod>> turnedOn = new CompletableFuture<>();

    private final ConfigurableListableBeanFactory beans;
    private final TimerWheel wheel;

    private volatile @Nullable Map<String, TimerMethod> methods; // set once all singletons exist
    private volatile Map<String, TimerMethod> methodsSoFar = Map.of(); // the latest search before that
    private volatile @Nullable TimerTable table;
    private volatile @Nullable CountCache counts;
    private volatile @Nullable Runs runs;
    private volatile @Nullable Firing firing;
    private volatile CompletableFuture<?> stopped = CompletableFuture.completedFuture(true);

    public DurableRuntime(
            ConfigurableListableBeanFactory beans,
            TimerWheel wheel,
            DurableProperties settings,
            Duration shutdownWait) {
        this.beans = beans;
        this.wheel = wheel;
        this.settings = settings;
        this.shutdownWait = shutdownWait;
    }

    @Override
    public void afterSingletonsInstantiated() {
        Map<String, TimerMethod> found = TimerMethods.of(beans);
        methods = found;
        if (found.isEmpty() && !isAskedFor()) {
            return;
        }
        // That bean depends on the migrations, which have not run yet if all beans are lazy.
        beans.getBeansOfType(DurableTimers.class, false, false);
        Schema schema = table().schema;
        try {
            schema.open();
        } catch (IllegalStateException badTable) {
            throw badTable;
        } catch (RuntimeException noDatabase) {
            LOG.warn("Durable timers will check their table once the database answers. " + describe(noDatabase));
        }
        runs = found.isEmpty() ? null : new Runs(this, beans);
        counts = new CountCache(
                () -> queries().count(distinctMethods(), clock().instant()), clock(), settings.pollInterval());
        turnedOn.complete(distinctMethods());
    }

    private boolean isAskedFor() {
        return Arrays.stream(beans.getBeanNamesForType(DurableTimers.class, false, false))
                .filter(name -> beans.containsSingleton(name) && beans.getSingleton(name) instanceof KeyedTimers)
                .anyMatch(name -> beans.getDependentBeans(name).length > 0);
    }

    /** Returns the cached counts of the table. There are none while durable timers are off or cannot be counted. */
    public List<TimerCount> counts() {
        CountCache cache = counts;
        return cache == null ? List.of() : cache.counts().names();
    }

    /** Returns why the table cannot be counted, or null. */
    public @Nullable String countProblem() {
        CountCache cache = counts;
        return cache == null ? null : cache.counts().problem();
    }

    void invalidateCounts() {
        Objects.requireNonNull(counts).invalidate();
    }

    static String describe(RuntimeException failure) {
        Throwable reason =
                failure instanceof IllegalStateException || failure.getCause() == null ? failure : failure.getCause();
        return "The table of durable timers cannot be read: " + reason.getMessage();
    }

    @Override
    public synchronized void start() {
        Runs ready = runs;
        if (firing != null || ready == null) {
            return;
        }
        int poolSize = isPresent("org.springframework.boot.jdbc.metadata.DataSourcePoolMetadataProvider")
                ? PoolSize.of(table().schema.database.dataSource, beans)
                : Integer.MAX_VALUE;
        try {
            Firing started = new Firing(ready, poolSize);
            firing = started;
            started.start(new TimerTemplate(wheel));
        } catch (LinkageError e) {
            String supported =
                    "Durable timers need db-scheduler 15.2 to 16.7, and cannot use this application's version.";
            throw new IllegalStateException(supported + " Use " + ENGINE + ".", e);
        }
    }

    @Override
    public void stop() {
        stop(() -> {});
        stopped.join();
    }

    /** Does not wait, so that the other beans of this phase stop meanwhile and Spring's timeout holds. */
    @Override
    public synchronized void stop(Runnable done) {
        Firing running = firing;
        firing = null;
        stopped = (running == null ? stopped : running.stop()).whenComplete((result, failure) -> done.run());
    }

    /** Methods are interrupted just as Spring stops waiting. Their timers are released before it closes the pool. */
    @Override
    public void destroy() {
        Runs ending = runs;
        if (ending != null && !stopsWithin(1)) {
            ending.transactions.abort();
            stopsWithin(4);
        }
    }

    private boolean stopsWithin(int seconds) {
        return stopped.thenApply(result -> true)
                .completeOnTimeout(false, seconds, TimeUnit.SECONDS)
                .join();
    }

    @Override
    public boolean isRunning() {
        return firing != null;
    }

    /** A bean may schedule while it is being created. Only a name that is new then costs a search of all beans. */
    @Nullable
    TimerMethod findMethod(String name) {
        boolean complete = methods != null;
        TimerMethod known = methods().get(name);
        if (known != null || complete) {
            return known;
        }
        Map<String, TimerMethod> found = TimerMethods.of(beans);
        methodsSoFar = found;
        return found.get(name);
    }

    /** Returns them by name, and by each former name. */
    Map<String, TimerMethod> methods() {
        return Objects.requireNonNullElse(methods, methodsSoFar);
    }

    Set<TimerMethod> distinctMethods() {
        return Set.copyOf(methods().values());
    }

    WheelInternals wheel() {
        return WheelInternals.of(wheel);
    }

    OperatorQueries queries() {
        return new OperatorQueries(table().schema);
    }

    Clock clock() {
        return wheel().clock();
    }

    void wake(ClaimLane.Due due) {
        Firing current = firing;
        if (current != null) {
            current.wake(due);
        }
    }

    /** Holds no lock while it asks for beans. Making two does no harm. */
    TimerTable table() {
        TimerTable opened = table;
        if (opened == null) {
            require("com.github.kagkarlsson.scheduler.Scheduler", ENGINE);
            require("org.springframework.jdbc.core.JdbcTemplate", "org.springframework.boot:spring-boot-starter-jdbc");
            opened = new TimerTable(new Schema(new Database(dataSource(), beans), settings));
            table = opened;
        }
        return opened;
    }

    private void require(String className, String dependency) {
        if (!isPresent(className)) {
            throw new IllegalStateException("This application uses durable timers, which need a library that it lacks."
                    + " Add the dependency " + dependency + ".");
        }
    }

    private boolean isPresent(String className) {
        return ClassUtils.isPresent(className, beans.getBeanClassLoader());
    }

    /** Spring knows only of injected dependencies, and would close the pool before a bean that schedules at its end. */
    private void dependOn(List<String> dataSources) {
        for (String runtime : beans.getBeanNamesForType(DurableRuntime.class, false, false)) {
            dataSources.forEach(name -> beans.registerDependentBean(name, runtime));
        }
    }

    private DataSource dataSource() {
        DataSource dataSource = beans.getBeanProvider(DataSource.class).getIfUnique();
        List<String> candidates = List.of(beans.getBeanNamesForType(DataSource.class));
        if (dataSource == null) {
            throw new IllegalStateException(
                    candidates.isEmpty()
                            ? "Durable timers are kept in a database, but this application has no DataSource. Add a JDBC driver and set spring.datasource.url."
                            : "Durable timers cannot choose among the DataSource beans " + candidates
                                    + ". Mark the one that holds their table @Primary.");
        }
        dependOn(candidates);
        return dataSource;
    }
}

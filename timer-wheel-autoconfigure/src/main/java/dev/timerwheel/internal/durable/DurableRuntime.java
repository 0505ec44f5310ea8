package dev.timerwheel.internal.durable;

import dev.timerwheel.TimerWheel;
import dev.timerwheel.durable.DurableTimers;
import dev.timerwheel.internal.WheelInternals;
import java.time.Clock;
import java.time.Instant;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.context.SmartLifecycle;
import org.springframework.util.ClassUtils;

/**
 * Internal. Turns durable timers on if the application uses them, and starts and stops their firing. Until then it
 * touches no database, and loads no class of db-scheduler or of Spring's JDBC support.
 */
public final class DurableRuntime implements SmartInitializingSingleton, SmartLifecycle {

    private final ConfigurableListableBeanFactory beans;
    private final TimerWheel wheel;
    private final DurableSettings settings;
    private final List<RunListener> listeners = new CopyOnWriteArrayList<>();
    private final CompletableFuture<Set<String>> names = new CompletableFuture<>();

    private volatile @Nullable Map<String, TimerMethod> methods;
    private volatile @Nullable TimerTable table;
    private volatile @Nullable Census census;
    private volatile List<TimerTask> tasks = List.of();
    private volatile @Nullable Firing firing;

    public DurableRuntime(ConfigurableListableBeanFactory beans, TimerWheel wheel, DurableSettings settings) {
        this.beans = beans;
        this.wheel = wheel;
        this.settings = settings;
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
        TimerTable opened = table();
        tasks = found.values().stream()
                .map(method -> new TimerTask(
                        method, beans, opened, clock(), new Suspects(settings.grace()), this::wakeAt, listeners))
                .toList();
        census = new Census(opened, found.keySet(), clock(), settings.pollInterval());
        names.complete(found.keySet());
    }

    private boolean isAskedFor() {
        return Arrays.stream(beans.getBeanNamesForType(DurableTimers.class, false, false))
                .filter(name -> beans.containsSingleton(name) && beans.getSingleton(name) instanceof KeyedTimers)
                .anyMatch(name -> beans.getDependentBeans(name).length > 0);
    }

    /** Returns the cached counts of the table. There are none while durable timers are off or cannot be counted. */
    public List<TimerCount> counts() {
        Census current = census;
        return current == null ? List.of() : current.counts();
    }

    @Override
    public synchronized void start() {
        if (firing == null && !tasks.isEmpty()) {
            DataSource pool = table().database.dataSource();
            boolean canSpareOne = !isPresent("org.springframework.boot.jdbc.metadata.DataSourcePoolMetadataProvider")
                    || PoolSize.canSpareOne(pool, beans);
            Firing started = new Firing(wheel, table(), settings, tasks, new HeartbeatConnection(pool, canSpareOne));
            firing = started;
            started.start();
        }
    }

    @Override
    public void stop() {
        halt().run();
    }

    /** Waits on another thread, so that the other beans of this phase stop meanwhile and Spring's timeout holds. */
    @Override
    public void stop(Runnable stopped) {
        Runnable awaitMethods = halt();
        Runnable stopping = () -> {
            try {
                awaitMethods.run();
            } finally {
                stopped.run();
            }
        };
        new Thread(stopping, "timer-wheel-durable-stop").start();
    }

    private synchronized Runnable halt() {
        Firing halted = firing;
        if (halted == null) {
            return () -> {};
        }
        firing = null;
        halted.halt();
        return halted::stop;
    }

    @Override
    public boolean isRunning() {
        return firing != null;
    }

    /** Tells the listener of runs, and hands over this instance's names as soon as they are known. */
    void listen(RunListener listener, Consumer<Set<String>> named) {
        listeners.add(listener);
        var unused = names.thenAccept(named);
    }

    /** A bean may schedule while it is being created, before all beans exist. */
    Set<String> names() {
        Map<String, TimerMethod> known = methods;
        return (known != null ? known : TimerMethods.of(beans)).keySet();
    }

    Clock clock() {
        return WheelInternals.of(wheel).clock();
    }

    void wakeAt(Instant due) {
        Firing current = firing;
        if (current != null) {
            current.wakeAt(due);
        }
    }

    /** Holds no lock while it asks for beans. Opening the table twice does no harm. */
    TimerTable table() {
        TimerTable opened = table;
        if (opened == null) {
            require("com.github.kagkarlsson.scheduler.Scheduler", "com.github.kagkarlsson:db-scheduler:16.7.1");
            require("org.springframework.jdbc.core.JdbcTemplate", "org.springframework.boot:spring-boot-starter-jdbc");
            opened = new TimerTable(dataSource(), settings);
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
    private void closeAfterUs(List<String> dataSources) {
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
        closeAfterUs(candidates);
        return dataSource;
    }
}

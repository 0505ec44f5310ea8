package dev.timerwheel.internal.client.jdbc;

import dev.timerwheel.TimerWheel;
import java.lang.reflect.Modifier;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Arrays;
import java.util.Collections;
import java.util.Map;
import java.util.Set;
import java.util.WeakHashMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.SpringProxy;
import org.springframework.aop.framework.ProxyFactory;
import org.springframework.aop.scope.ScopedObject;
import org.springframework.beans.factory.DisposableBean;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.core.Ordered;
import org.springframework.util.ClassUtils;

/** Internal. Puts every {@link DataSource} bean behind a proxy whose connections heed deadlines. */
public final class DeadlineDataSourcePostProcessor implements BeanPostProcessor, Ordered, DisposableBean {

    private final Supplier<TimerWheel> wheel;
    private final Duration grace;
    private final @Nullable Duration commitGrace;

    /** Weak, since a data source in a scope comes and goes. Idle threads end by themselves. */
    private final Set<Rescuers> rescuers = Collections.synchronizedSet(Collections.newSetFromMap(new WeakHashMap<>()));

    /** For each bean that was seen, whether any wait of its borrow ends at the deadline. */
    private final Map<String, Boolean> boundedBorrows = new ConcurrentHashMap<>();

    /** @throws IllegalStateException if datasource-proxy is missing */
    public DeadlineDataSourcePostProcessor(
            Supplier<TimerWheel> wheel, Duration grace, @Nullable Duration commitGrace, ClassLoader classLoader) {
        if (!ClassUtils.isPresent("net.ttddyy.dsproxy.proxy.ProxyConfig", classLoader)) {
            throw new IllegalStateException("timer-wheel.clients.enabled or timer-wheel.jdbc.enabled is true, but"
                    + " datasource-proxy is missing. Add the dependency net.ttddyy:datasource-proxy:1.11.0, which"
                    + " timer-wheel-starter brings, or set timer-wheel.jdbc.enabled=false");
        }
        this.wheel = wheel;
        this.grace = grace;
        this.commitGrace = commitGrace;
    }

    /** Early, so as to get the pool itself and not what a tracing or logging library wraps around it. */
    @Override
    public int getOrder() {
        return HIGHEST_PRECEDENCE;
    }

    @Override
    public Object postProcessAfterInitialization(Object bean, String beanName) {
        if (!(bean instanceof DataSource dataSource)) {
            return bean;
        }
        if (bean instanceof ScopedObject) {
            // Each of its targets comes through here as a bean, and none may exist yet.
            boundedBorrows.put(beanName, true);
            return bean;
        }
        DataSource watched = watch(dataSource);
        boundedBorrows.put(beanName, isBorrowBounded(dataSource));
        return watched;
    }

    /** Returns what a deadline cannot do for a data source bean that has been made, or null if there is nothing. */
    public @Nullable String shortfall(String beanName) {
        Boolean bounded = boundedBorrows.get(beanName);
        if (bounded == null) {
            return "it was made before Spring's post-processors or outside them, so no deadline applies to it";
        }
        return bounded
                ? null
                : "its getConnection may depend on the caller's thread, so only an interrupt ends that, and a connect"
                        + " or a validation can outlast the deadline; if it wraps a pool, make that pool a bean";
    }

    @Override
    public void destroy() {
        rescuers.forEach(Rescuers::close);
    }

    private DataSource watch(DataSource dataSource) {
        if (dataSource instanceof WatchedDataSource
                || ProxyDataSources.watchTarget(dataSource, this::watch)
                || (Libraries.SPRING_JDBC && SpringDataSources.watchTargets(dataSource, this::watch))) {
            return dataSource;
        }
        WatchedConnection.prepare();
        WatchedStatement.prepare();
        WatchedRows.prepare();
        Rescuers own = new Rescuers(wheel.get(), grace, commitGrace);
        rescuers.add(own);
        DataSourceAdvice advice = new DataSourceAdvice(dataSource, own);
        ProxyFactory factory = new ProxyFactory(dataSource);
        // A subclass can still be injected as, say, HikariDataSource.
        factory.setProxyTargetClass(canSubclass(ClassUtils.getUserClass(dataSource)));
        factory.addInterface(WatchedDataSource.class);
        factory.addAdvice(advice);
        DataSource proxy = (DataSource) factory.getProxy();
        advice.showPool(proxy);
        return proxy;
    }

    private static boolean isBorrowBounded(DataSource dataSource) {
        DataSource target = targetOf(dataSource);
        if (target != null) {
            return target instanceof WatchedDataSource || (targetOf(target) != null && isBorrowBounded(target));
        }
        try {
            return Lender.of(dataSource.getClass()) != Lender.UNKNOWN
                    || (!(dataSource instanceof SpringProxy) && dataSource.isWrapperFor(WatchedDataSource.class));
        } catch (SQLException | RuntimeException cannotTell) {
            return false;
        }
    }

    private static @Nullable DataSource targetOf(DataSource wrapper) {
        DataSource target = ProxyDataSources.targetOf(wrapper);
        return target == null && Libraries.SPRING_JDBC ? SpringDataSources.targetOf(wrapper) : target;
    }

    /** A final method would run on the proxy's own, empty fields. */
    private static boolean canSubclass(Class<?> type) {
        return !Modifier.isFinal(type.getModifiers())
                && Arrays.stream(type.getDeclaredConstructors())
                        .anyMatch(constructor -> !Modifier.isPrivate(constructor.getModifiers()))
                && Arrays.stream(type.getMethods())
                        .noneMatch(method ->
                                Modifier.isFinal(method.getModifiers()) && method.getDeclaringClass() != Object.class);
    }
}

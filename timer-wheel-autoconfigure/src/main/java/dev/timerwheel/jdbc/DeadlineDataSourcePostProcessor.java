package dev.timerwheel.jdbc;

import dev.timerwheel.TimerWheel;
import dev.timerwheel.WheelInternals;
import java.lang.reflect.Modifier;
import java.util.Arrays;
import java.util.function.Supplier;
import javax.sql.DataSource;
import org.springframework.aop.framework.ProxyFactory;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.util.ClassUtils;

/** Internal: puts every {@link DataSource} bean behind a proxy whose connections heed deadlines. */
public final class DeadlineDataSourcePostProcessor implements BeanPostProcessor {

    private final Supplier<TimerWheel> wheel;

    /** @throws IllegalStateException if datasource-proxy is missing */
    public DeadlineDataSourcePostProcessor(Supplier<TimerWheel> wheel, ClassLoader classLoader) {
        if (!ClassUtils.isPresent("net.ttddyy.dsproxy.proxy.ProxyConfig", classLoader)) {
            throw new IllegalStateException("timer-wheel.jdbc.enabled is true, but datasource-proxy is missing. "
                    + "Add the dependency net.ttddyy:datasource-proxy:1.11.0, or turn the property off");
        }
        this.wheel = wheel;
    }

    @Override
    public Object postProcessAfterInitialization(Object bean, String beanName) {
        if (!(bean instanceof DataSource dataSource)) {
            return bean;
        }
        ProxyFactory factory = new ProxyFactory(dataSource);
        // A subclass can still be injected as, say, HikariDataSource.
        factory.setProxyTargetClass(canSubclass(ClassUtils.getUserClass(dataSource)));
        factory.addAdvice(
                new DataSourceAdvice(WheelInternals.of(wheel.get()).guard().expiryExecutor()));
        return factory.getProxy();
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

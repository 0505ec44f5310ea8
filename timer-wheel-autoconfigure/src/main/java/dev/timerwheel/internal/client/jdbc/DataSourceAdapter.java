package dev.timerwheel.internal.client.jdbc;

import dev.timerwheel.TimerWheel;
import dev.timerwheel.internal.client.ClientAdapter;
import dev.timerwheel.internal.client.ClientKind;
import dev.timerwheel.internal.client.SameClassProxy;
import dev.timerwheel.internal.client.UnreachableException;
import dev.timerwheel.internal.tx.WatchedResource;
import java.sql.SQLException;
import java.time.Duration;
import java.util.function.Supplier;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.SpringProxy;
import org.springframework.aop.framework.ProxyFactory;

/** Puts every {@link DataSource} bean behind a proxy whose connections heed deadlines. */
final class DataSourceAdapter extends ClientAdapter<DataSource> {

    private final Supplier<TimerWheel> wheel;
    private final Duration grace;
    private final @Nullable Duration commitGrace;

    DataSourceAdapter(Supplier<TimerWheel> wheel, Duration grace, @Nullable Duration commitGrace) {
        super(ClientKind.JDBC, DataSource.class);
        this.wheel = wheel;
        this.grace = grace;
        this.commitGrace = commitGrace;
    }

    @Override
    protected DataSource adapt(DataSource dataSource) {
        if (dataSource instanceof WatchedResource
                || ProxyDataSources.watchTarget(dataSource, this::adaptTarget)
                || (Libraries.SPRING_JDBC && SpringDataSources.watchTargets(dataSource, this::adaptTarget))) {
            return dataSource;
        }
        DataSourceAdvice advice = adviceFor(dataSource);
        Object proxy = SameClassProxy.of(dataSource, advice, WatchedResource.class);
        advice.showPool(proxy);
        return (DataSource) proxy;
    }

    @Override
    protected @Nullable String shortfall(DataSource dataSource) {
        if (!isBorrowBounded(dataSource)) {
            return "Its getConnection may depend on the caller's thread, so only an interrupt ends that, and a connect"
                    + " or a validation can outlast the deadline. If it wraps a pool, make that pool a bean";
        }
        String hikari = Libraries.HIKARI && Hikari.is(dataSource.getClass()) ? Hikari.shortfall() : null;
        return hikari != null ? hikari : MySqlSession.shortfall();
    }

    /** Nothing injects what a bean wraps, so its interfaces will do if its class cannot be extended. */
    private DataSource adaptTarget(DataSource target) {
        try {
            return adapt(target);
        } catch (UnreachableException e) {
            ProxyFactory factory = new ProxyFactory(target);
            factory.addInterface(WatchedResource.class);
            factory.addAdvice(adviceFor(target));
            return (DataSource) factory.getProxy();
        }
    }

    private DataSourceAdvice adviceFor(DataSource dataSource) {
        JdbcWrapper.prepare();
        return new DataSourceAdvice(dataSource, new Graces(wheel.get(), grace, commitGrace));
    }

    private static boolean isBorrowBounded(DataSource dataSource) {
        DataSource target = targetOf(dataSource);
        if (target != null) {
            return target instanceof WatchedResource || (targetOf(target) != null && isBorrowBounded(target));
        }
        try {
            return Lender.of(dataSource) != Lender.UNKNOWN
                    || (!(dataSource instanceof SpringProxy) && dataSource.isWrapperFor(WatchedResource.class));
        } catch (SQLException | RuntimeException cannotTell) {
            return false;
        }
    }

    private static @Nullable DataSource targetOf(DataSource wrapper) {
        DataSource target = ProxyDataSources.targetOf(wrapper);
        return target == null && Libraries.SPRING_JDBC ? SpringDataSources.targetOf(wrapper) : target;
    }
}

package dev.timerwheel.internal.client.jdbc;

import dev.timerwheel.internal.tx.WatchedResource;
import java.lang.reflect.Method;
import java.sql.Connection;
import java.util.Objects;
import java.util.function.UnaryOperator;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.support.AopUtils;
import org.springframework.beans.DirectFieldAccessor;
import org.springframework.jdbc.datasource.ConnectionProxy;
import org.springframework.jdbc.datasource.DelegatingDataSource;
import org.springframework.jdbc.datasource.LazyConnectionDataSourceProxy;
import org.springframework.jdbc.datasource.TransactionAwareDataSourceProxy;
import org.springframework.jdbc.datasource.lookup.AbstractRoutingDataSource;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.util.ReflectionUtils;

/** Looks through Spring's data sources to the pools behind them. Load it only if spring-jdbc is there. */
final class SpringDataSources {

    private static final Method ROUTE = Objects.requireNonNull(
            ReflectionUtils.findMethod(AbstractRoutingDataSource.class, "determineTargetDataSource"));

    static {
        ReflectionUtils.makeAccessible(ROUTE);
    }

    private SpringDataSources() {}

    /** Returns the target that a router has for this thread. */
    static DataSource route(DataSource router) {
        return (DataSource) Objects.requireNonNull(ReflectionUtils.invokeMethod(ROUTE, router));
    }

    /** Returns the data source that this one passes its borrows to, if it is of that kind. */
    static @Nullable DataSource targetOf(DataSource dataSource) {
        // Behind somebody's proxy, asking could make a lazy bean.
        return dataSource instanceof DelegatingDataSource delegating && !AopUtils.isAopProxy(dataSource)
                ? delegating.getTargetDataSource()
                : null;
    }

    /**
     * Has the targets of a delegating data source watched, since the borrow happens there.
     *
     * @return whether that leaves nothing to watch in the data source itself
     */
    static boolean watchTargets(DataSource dataSource, UnaryOperator<DataSource> watch) {
        DataSource target = targetOf(dataSource);
        if (target == null) {
            return false;
        }
        if (dataSource instanceof TransactionAwareDataSourceProxy) {
            // It finds its transaction by the identity of its target, which must therefore stay.
            return target instanceof WatchedResource;
        }
        ((DelegatingDataSource) dataSource).setTargetDataSource(watch.apply(target));
        if (dataSource instanceof LazyConnectionDataSourceProxy lazy) {
            if (new DirectFieldAccessor(lazy).getPropertyValue("readOnlyDataSource") instanceof DataSource replica) {
                lazy.setReadOnlyDataSource(watch.apply(replica));
            }
            return lazy.getClass() == LazyConnectionDataSourceProxy.class;
        }
        return false;
    }

    /** Returns whether this connection may borrow the real one only when it is first used. */
    static boolean isLazy(Connection connection) {
        return connection instanceof ConnectionProxy;
    }

    /** Returns whether a transaction or an open view on this thread may own a connection, and will close it. */
    static boolean mayHoldConnections() {
        return TransactionSynchronizationManager.isSynchronizationActive()
                || !TransactionSynchronizationManager.getResourceMap().isEmpty();
    }
}

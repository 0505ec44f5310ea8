package dev.timerwheel.internal.client.jdbc;

import dev.timerwheel.internal.Classes;
import java.util.function.UnaryOperator;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.support.AopUtils;
import org.springframework.beans.DirectFieldAccessor;

/** Looks through an application's own use of datasource-proxy, whose pool is seldom a bean. */
final class ProxyDataSources {

    private static final String TYPE = "net.ttddyy.dsproxy.support.ProxyDataSource";

    private ProxyDataSources() {}

    /** Returns the data source that this one passes its borrows to, if it is of that kind. */
    static @Nullable DataSource targetOf(DataSource dataSource) {

        // The application chooses the library's version, and older ones have no getter.
        return Classes.isA(dataSource.getClass(), TYPE) && !AopUtils.isAopProxy(dataSource)
                ? (DataSource) new DirectFieldAccessor(dataSource).getPropertyValue("dataSource")
                : null;
    }

    /**
     * Has the target watched, so that the borrow is bounded and the application's listeners see what a deadline refuses.
     *
     * @return whether that leaves nothing to watch in the data source itself
     */
    static boolean watchTarget(DataSource dataSource, UnaryOperator<DataSource> watch) {
        DataSource target = targetOf(dataSource);
        if (target == null) {
            return false;
        }
        new DirectFieldAccessor(dataSource).setPropertyValue("dataSource", watch.apply(target));
        return dataSource.getClass().getName().equals(TYPE);
    }
}

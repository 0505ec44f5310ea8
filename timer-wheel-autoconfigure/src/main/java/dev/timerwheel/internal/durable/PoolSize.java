package dev.timerwheel.internal.durable;

import java.util.Objects;
import javax.sql.DataSource;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.boot.jdbc.metadata.DataSourcePoolMetadata;
import org.springframework.boot.jdbc.metadata.DataSourcePoolMetadataProvider;

/** Asks Boot how large a pool is. Boot 4 has those classes in a module that an application may lack. */
final class PoolSize {

    private static final Log LOG = LogFactory.getLog(PoolSize.class);

    // The heartbeats', the method's, and one for a new transaction inside the method.
    private static final int LEAST = 3;

    private PoolSize() {}

    /** Returns whether a method can still run when one connection is kept back, and warns if not. */
    static boolean canSpareOne(DataSource dataSource, BeanFactory beans) {
        boolean tooSmall = beans.getBeanProvider(DataSourcePoolMetadataProvider.class).stream()
                .map(provider -> provider.getDataSourcePoolMetadata(dataSource))
                .filter(Objects::nonNull)
                .map(DataSourcePoolMetadata::getMax)
                .anyMatch(size -> size != null && size > 0 && size < LEAST);
        if (tooSmall) {
            LOG.warn("The connection pool is too small to keep a connection for the heartbeats of durable timers, so"
                    + " another instance may take over a run that outlasts timer-wheel.durable.recover-after. Give the"
                    + " pool at least " + LEAST + " connections.");
        }
        return !tooSmall;
    }
}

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

    /** The kept connection, the method's, and one for a new transaction inside the method. */
    static final int LEAST = 3;

    private static final Log LOG = LogFactory.getLog(PoolSize.class);

    private PoolSize() {}

    /** Returns {@code Integer.MAX_VALUE} if it is not known. Warns of a pool that cannot spare a connection. */
    static int of(DataSource dataSource, BeanFactory beans) {
        int size = beans.getBeanProvider(DataSourcePoolMetadataProvider.class).stream()
                .map(provider -> provider.getDataSourcePoolMetadata(dataSource))
                .filter(Objects::nonNull)
                .map(DataSourcePoolMetadata::getMax)
                .filter(max -> max != null && max > 0)
                .findFirst()
                .orElse(Integer.MAX_VALUE);
        if (size < LEAST) {
            LOG.warn("The connection pool is too small to keep a connection for the heartbeats of durable timers, so"
                    + " another instance may take over a run that outlasts timer-wheel.durable.recover-after. Give the"
                    + " pool at least " + LEAST + " connections.");
        }
        return size;
    }
}

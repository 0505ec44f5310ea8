package dev.timerwheel.internal.client.jdbc;

import com.zaxxer.hikari.HikariDataSource;
import com.zaxxer.hikari.pool.ProxyConnection;
import dev.timerwheel.internal.client.PrivateField;
import java.sql.Connection;
import java.sql.SQLException;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;

/** Evicts Hikari's connections and keeps its meters, through its private fields. Load it only if Hikari is there. */
final class Hikari {

    private static final PrivateField<Object> POOL =
            new PrivateField<>("com.zaxxer.hikari.HikariDataSource", "pool", Object.class);
    private static final PrivateField<Object> ENTRY =
            new PrivateField<>("com.zaxxer.hikari.pool.ProxyConnection", "poolEntry", Object.class);
    private static final PrivateField<Boolean> EVICT =
            new PrivateField<>("com.zaxxer.hikari.pool.PoolEntry", "evict", boolean.class);

    private Hikari() {}

    static boolean is(Class<?> type) {
        return HikariDataSource.class.isAssignableFrom(type);
    }

    static @Nullable String shortfall() {
        return POOL.whyMissing() != null ? POOL.whyMissing() : HikariBorrow.shortfall();
    }

    /**
     * Does what {@code evictConnection} does to a connection in use. That method needs the pool that lent it, which a
     * routing data source does not tell; called on another pool, it costs the lender that slot for good.
     *
     * @return false if the connection is not Hikari's
     */
    static boolean markEvicted(Connection connection) throws SQLException {
        ProxyConnection lent = Drivers.unwrap(connection, ProxyConnection.class);
        Object entry = lent == null || EVICT.whyMissing() != null ? null : ENTRY.get(lent);
        // After its close the connection may be another borrower's.
        if (lent != null && entry != null && !lent.isClosed()) {
            EVICT.set(entry, true);
        }
        return entry != null;
    }

    /** Boot's meters of active and idle connections read the pool from a field of the bean, which is our subclass. */
    static void showPool(DataSource hikari, Object proxy) {
        if (proxy instanceof HikariDataSource && POOL.get(proxy) == null) {
            POOL.set(proxy, ((HikariDataSource) hikari).getHikariPoolMXBean());
        }
    }
}

package dev.timerwheel.internal.client.jdbc;

import com.zaxxer.hikari.HikariDataSource;
import com.zaxxer.hikari.pool.ProxyConnection;
import java.lang.reflect.Field;
import java.sql.Connection;
import java.sql.SQLException;
import javax.sql.DataSource;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;

/** Evicts Hikari's connections and keeps its meters, through its private fields. Load it only if Hikari is there. */
final class Hikari {

    /** Null where reflection is barred, or this version has other fields. */
    private static final @Nullable Fields FIELDS = Fields.find();

    private Hikari() {}

    static boolean is(Class<?> type) {
        return HikariDataSource.class.isAssignableFrom(type);
    }

    /**
     * Does what {@code evictConnection} does to a connection in use. That method needs the pool that lent it, which a
     * routing data source does not tell; called on another pool, it costs the lender that slot for good.
     *
     * @return false if the connection is not Hikari's
     */
    static boolean markEvicted(Connection connection) {
        try {
            Connection lent = Drivers.unwrap(connection, ProxyConnection.class);
            if (FIELDS == null || lent == null) {
                return false;
            }
            // After its close the connection may be another borrower's.
            if (!lent.isClosed()) {
                FIELDS.evict.setBoolean(FIELDS.entry.get(lent), true);
            }
            return true;
        } catch (SQLException | IllegalAccessException | RuntimeException e) {
            LogFactory.getLog(Hikari.class).debug("Not a connection that Hikari can evict", e);
            return false;
        }
    }

    /** Boot's meters of active and idle connections read the pool from a field of the bean, which is our subclass. */
    static void showPool(DataSource hikari, Object proxy) {
        try {
            if (FIELDS != null && proxy instanceof HikariDataSource && FIELDS.pool.get(proxy) == null) {
                FIELDS.pool.set(proxy, ((HikariDataSource) hikari).getHikariPoolMXBean());
            }
        } catch (IllegalAccessException e) {
            throw new IllegalStateException(e);
        }
    }

    static Field open(Class<?> type, String name) throws NoSuchFieldException {
        Field field = type.getDeclaredField(name);
        field.setAccessible(true);
        return field;
    }

    private record Fields(Field pool, Field entry, Field evict) {

        static @Nullable Fields find() {
            try {
                Field entry = open(ProxyConnection.class, "poolEntry");
                return new Fields(open(HikariDataSource.class, "pool"), entry, open(entry.getType(), "evict"));
            } catch (NoSuchFieldException | RuntimeException e) {
                LogFactory.getLog(Hikari.class).debug("Cannot look into Hikari", e);
                return null;
            }
        }
    }
}

package dev.timerwheel.client.jdbc;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import com.zaxxer.hikari.HikariDataSource;
import com.zaxxer.hikari.pool.HikariPool;
import com.zaxxer.hikari.pool.ProxyConnection;
import com.zaxxer.hikari.util.ClockSource;
import com.zaxxer.hikari.util.ConcurrentBag;
import com.zaxxer.hikari.util.ConcurrentBag.IConcurrentBagEntry;
import java.lang.reflect.Field;
import java.sql.Connection;
import java.sql.SQLException;
import javax.sql.DataSource;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;

/** All that reaches into Hikari's private fields. Load it only if Hikari is there. */
final class Hikari {

    /** What the next borrow of this thread will do. */
    enum Next {
        TAKES_AN_IDLE_CONNECTION,
        WAITS_FOR_A_CONNECTION,
        MAY_TALK_TO_THE_SERVER
    }

    /** Allows for the time between our look at a connection and Hikari's. */
    private static final long MARGIN_MILLIS = 100;

    /** Null where reflection is barred, or this version has other fields. Hikari is then a pool like any other. */
    private static final @Nullable Fields FIELDS = Fields.find();

    private Hikari() {}

    static boolean is(Class<?> type) {
        return HikariDataSource.class.isAssignableFrom(type);
    }

    /** Returns the pool's own borrow, without what a subclass adds to it, or null if the pool has not started. */
    static @Nullable DriverCall<Connection> bareBorrow(DataSource hikari) {
        HikariPool pool = pool(hikari);
        return pool == null ? null : pool::getConnection;
    }

    /** Returns whether the pool keeps the stack of each borrower, which must then be the real one. */
    static boolean tracesLeaks(DataSource hikari) {
        return ((HikariDataSource) hikari).getLeakDetectionThreshold() > 0;
    }

    /**
     * Takes the connection that is next in line, looks at its age and puts it back. Hikari offers a thread first what
     * that thread put back last, and validates only what has been idle for half a second.
     */
    static Next next(DataSource hikari) throws InterruptedException {
        HikariPool pool = pool(hikari);
        if (FIELDS == null || pool == null || ((HikariDataSource) hikari).isAllowPoolSuspension()) {
            return Next.MAY_TALK_TO_THE_SERVER;
        }
        try {
            @SuppressWarnings("unchecked")
            var bag = (ConcurrentBag<IConcurrentBagEntry>) FIELDS.bag.get(pool);
            long freshMillis = FIELDS.freshMillis.getLong(pool) - MARGIN_MILLIS;
            for (var entry = bag.borrow(0, NANOSECONDS); entry != null; entry = bag.borrow(0, NANOSECONDS)) {
                boolean stale = FIELDS.evict.getBoolean(entry)
                        || ClockSource.elapsedMillis(FIELDS.lastAccessed.getLong(entry)) > freshMillis;
                bag.requite(entry);
                if (stale) {
                    return Next.MAY_TALK_TO_THE_SERVER;
                }
                // Otherwise it has gone to a thread that was waiting.
                if (entry.getState() == IConcurrentBagEntry.STATE_NOT_IN_USE) {
                    return Next.TAKES_AN_IDLE_CONNECTION;
                }
            }
            return Next.WAITS_FOR_A_CONNECTION;
        } catch (IllegalAccessException e) {
            throw new IllegalStateException(e);
        }
    }

    /**
     * Does what {@code evictConnection} does to a connection in use. That method needs the pool that lent it, which a
     * routing data source does not tell; called on another pool, it costs the lender that slot for good.
     *
     * @return false if the connection is not Hikari's
     */
    static boolean markEvicted(Connection connection) {
        try {
            Connection lent =
                    connection instanceof ProxyConnection ? connection : connection.unwrap(ProxyConnection.class);
            if (FIELDS != null) {
                FIELDS.evict.setBoolean(FIELDS.entry.get(lent), true);
            }
            return FIELDS != null;
        } catch (SQLException | IllegalAccessException | RuntimeException e) {
            LogFactory.getLog(Hikari.class).debug("Not a connection that Hikari can evict", e);
            return false;
        }
    }

    /** Boot's meters of active and idle connections read the pool from a field of the bean, which is our subclass. */
    static void showPool(DataSource hikari, Object proxy) {
        try {
            if (FIELDS != null && proxy instanceof HikariDataSource && FIELDS.pool.get(proxy) == null) {
                FIELDS.pool.set(proxy, pool(hikari));
            }
        } catch (IllegalAccessException e) {
            throw new IllegalStateException(e);
        }
    }

    private static @Nullable HikariPool pool(DataSource hikari) {
        return (HikariPool) ((HikariDataSource) hikari).getHikariPoolMXBean();
    }

    private record Fields(Field pool, Field bag, Field freshMillis, Field entry, Field lastAccessed, Field evict) {

        static @Nullable Fields find() {
            try {
                Field entry = open(ProxyConnection.class, "poolEntry");
                return new Fields(
                        open(HikariDataSource.class, "pool"),
                        open(HikariPool.class, "connectionBag"),
                        open(HikariPool.class, "aliveBypassWindowMs"),
                        entry,
                        open(entry.getType(), "lastAccessed"),
                        open(entry.getType(), "evict"));
            } catch (NoSuchFieldException | RuntimeException e) {
                LogFactory.getLog(Hikari.class).debug("Cannot look into Hikari", e);
                return null;
            }
        }

        private static Field open(Class<?> type, String name) throws NoSuchFieldException {
            Field field = type.getDeclaredField(name);
            field.setAccessible(true);
            return field;
        }
    }
}

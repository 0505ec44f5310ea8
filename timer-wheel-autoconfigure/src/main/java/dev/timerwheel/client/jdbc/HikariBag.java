package dev.timerwheel.client.jdbc;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import com.zaxxer.hikari.HikariDataSource;
import com.zaxxer.hikari.pool.HikariPool;
import com.zaxxer.hikari.util.ClockSource;
import com.zaxxer.hikari.util.ConcurrentBag;
import com.zaxxer.hikari.util.ConcurrentBag.IConcurrentBagEntry;
import dev.timerwheel.Deadline;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Objects;
import javax.sql.DataSource;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ReflectionUtils;

/**
 * The connections of a running Hikari pool, reached past its {@code getConnection}. That method validates a connection
 * which has been idle for half a second, and nothing can end a validation. Load it only if Hikari is there. Thread-safe.
 */
final class HikariBag {

    /** Allows for the time between our look at a connection and Hikari's. */
    private static final long MARGIN_MILLIS = 100;

    /** Null where reflection is barred, or this version has other members. */
    private static final @Nullable Members MEMBERS = Members.find();

    private final HikariDataSource source;
    private final HikariPool pool;
    private final Members members;
    private final ConcurrentBag<IConcurrentBagEntry> bag;

    @SuppressWarnings("unchecked")
    private HikariBag(HikariDataSource source, HikariPool pool, Members members) {
        this.source = source;
        this.pool = pool;
        this.members = members;
        this.bag = (ConcurrentBag<IConcurrentBagEntry>) read(members.bag, pool);
    }

    /** Returns null if only Hikari's own borrow will do: it has to start the pool, or to refuse, or to suspend. */
    static @Nullable HikariBag of(DataSource hikari) {
        HikariDataSource source = (HikariDataSource) hikari;
        return MEMBERS != null
                        && source.getHikariPoolMXBean() instanceof HikariPool pool
                        && !source.isClosed()
                        && !source.isAllowPoolSuspension()
                ? new HikariBag(source, pool, MEMBERS)
                : null;
    }

    /**
     * Lends the next connection as Hikari would, with its meters, its leak detection and its own timeout. The connection
     * is ours from the look at its age on, so no other borrower can leave us with an older one.
     *
     * @return null if it has to be validated first
     */
    @Nullable
    Connection lendIfFresh(Deadline deadline) throws SQLException {
        long start = ClockSource.currentTime();
        IConcurrentBagEntry entry = take(0);
        if (entry == null) {
            entry = Borrowing.<@Nullable IConcurrentBagEntry>interruptibly(
                    deadline, () -> take(source.getConnectionTimeout()));
        }
        if (entry == null) {
            JdbcProxy.invokeOn(read(members.meters, pool), members.recordTimeout, new Object[] {start});
            throw (SQLException) call(pool, members.timeout, start);
        }
        if (isStale(entry, 0)) {
            bag.requite(entry);
            return null;
        }
        JdbcProxy.invokeOn(read(members.meters, pool), members.recordBorrow, new Object[] {entry, start});
        return (Connection) call(entry, members.lend, call(read(members.leaks, pool), members.traceLeak, entry));
    }

    /**
     * Returns whether this thread's next borrow will validate. It takes the connection that is next in line and puts it
     * back, and Hikari offers a thread first what that thread put back last.
     */
    boolean isNextStale() throws SQLException {
        for (var entry = take(0); entry != null; entry = take(0)) {
            boolean stale = isStale(entry, MARGIN_MILLIS);
            bag.requite(entry);
            // A fresh one may have gone to a thread that was waiting.
            if (stale || entry.getState() == IConcurrentBagEntry.STATE_NOT_IN_USE) {
                return stale;
            }
        }
        return false;
    }

    /** The pool's own borrow, without what a subclass of the data source adds to it. */
    Connection borrow() throws SQLException {
        return pool.getConnection();
    }

    /** Returns whether the pool keeps the stack of each borrower, which should then be the real one. */
    boolean tracesLeaks() {
        return source.getLeakDetectionThreshold() > 0;
    }

    private @Nullable IConcurrentBagEntry take(long waitMillis) throws SQLException {
        try {
            return bag.borrow(waitMillis, MILLISECONDS);
        } catch (InterruptedException e) {
            throw Borrowing.interrupted(e);
        }
    }

    private boolean isStale(IConcurrentBagEntry entry, long marginMillis) {
        try {
            return members.evict.getBoolean(entry)
                    || ClockSource.elapsedMillis(members.lastAccessed.getLong(entry))
                            > members.freshMillis.getLong(pool) - marginMillis;
        } catch (IllegalAccessException e) {
            throw new IllegalStateException(e);
        }
    }

    private static Object read(Field field, Object owner) {
        return Objects.requireNonNull(ReflectionUtils.getField(field, owner));
    }

    private static Object call(Object owner, Method method, Object argument) throws SQLException {
        return Objects.requireNonNull(JdbcProxy.invokeOn(owner, method, new Object[] {argument}));
    }

    private record Members(
            Field bag,
            Field freshMillis,
            Field meters,
            Field leaks,
            Field lastAccessed,
            Field evict,
            Method recordBorrow,
            Method recordTimeout,
            Method traceLeak,
            Method lend,
            Method timeout) {

        static @Nullable Members find() {
            // With this, each borrow calls the driver.
            if (Boolean.getBoolean("com.zaxxer.hikari.enableRequestBoundaries")) {
                return null;
            }
            try {
                Class<?> entry =
                        Class.forName("com.zaxxer.hikari.pool.PoolEntry", false, HikariPool.class.getClassLoader());
                Field meters = Hikari.open(HikariPool.class.getSuperclass(), "metricsTracker");
                Field leaks = Hikari.open(HikariPool.class, "leakTaskFactory");
                Method traceLeak = open(leaks.getType(), "schedule", entry);
                return new Members(
                        Hikari.open(HikariPool.class, "connectionBag"),
                        Hikari.open(HikariPool.class, "aliveBypassWindowMs"),
                        meters,
                        leaks,
                        Hikari.open(entry, "lastAccessed"),
                        Hikari.open(entry, "evict"),
                        open(meters.getType(), "recordBorrowStats", entry, long.class),
                        open(meters.getType(), "recordBorrowTimeoutStats", long.class),
                        traceLeak,
                        open(entry, "createProxyConnection", traceLeak.getReturnType()),
                        open(HikariPool.class, "createTimeoutException", long.class));
            } catch (ReflectiveOperationException | RuntimeException e) {
                LogFactory.getLog(HikariBag.class).debug("Cannot look into Hikari's pool", e);
                return null;
            }
        }

        private static Method open(Class<?> type, String name, Class<?>... parameters) throws NoSuchMethodException {
            Method method = type.getDeclaredMethod(name, parameters);
            method.setAccessible(true);
            return method;
        }
    }
}

package dev.timerwheel.internal.client.jdbc;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import com.zaxxer.hikari.HikariDataSource;
import com.zaxxer.hikari.pool.HikariPool;
import com.zaxxer.hikari.util.ClockSource;
import com.zaxxer.hikari.util.ConcurrentBag;
import com.zaxxer.hikari.util.ConcurrentBag.IConcurrentBagEntry;
import dev.timerwheel.Wait;
import java.io.IOException;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Objects;
import javax.sql.DataSource;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.core.io.ClassPathResource;
import org.springframework.core.io.support.PropertiesLoaderUtils;
import org.springframework.util.Assert;
import org.springframework.util.ReflectionUtils;

/**
 * Borrows from a running Hikari pool past its {@code getConnection}. That method validates a connection which has been
 * idle for half a second, and nothing can end a validation. The public way round is to make every borrow on another
 * thread, which costs about as much as a short query. Load it only if Hikari is there.
 */
final class HikariBorrow {

    /** The versions whose borrow this is a copy of. */
    private static final String TESTED_VERSIONS = "(6\\.3|7\\.[01])\\..*";

    private static final String UNTESTED = "Timer Wheel is not tested with this version or set-up of Hikari, so each"
            + " borrow under a limit runs on a helper thread. The limit holds, but a short query takes longer";

    /** Allows for the time between our look at a connection and Hikari's. */
    private static final long MARGIN_MILLIS = 100;

    /** Null for another version, or where reflection is barred. */
    private static final @Nullable Members MEMBERS = Members.find();

    private final HikariDataSource source;
    private final HikariPool pool;
    private final Members members;
    private final ConcurrentBag<IConcurrentBagEntry> bag;

    @SuppressWarnings("unchecked")
    private HikariBorrow(HikariDataSource source, HikariPool pool, Members members) {
        this.source = source;
        this.pool = pool;
        this.members = members;
        this.bag = (ConcurrentBag<IConcurrentBagEntry>) read(members.bag, pool);
    }

    static @Nullable String shortfall() {
        return MEMBERS == null ? UNTESTED : null;
    }

    /** Returns null if only Hikari's own borrow will do: it has to start the pool, or to refuse, or to suspend. */
    static @Nullable HikariBorrow of(DataSource hikari) {
        HikariDataSource source = (HikariDataSource) hikari;
        return MEMBERS != null
                        && source.getHikariPoolMXBean() instanceof HikariPool pool
                        && !source.isClosed()
                        && !source.isAllowPoolSuspension()
                ? new HikariBorrow(source, pool, MEMBERS)
                : null;
    }

    /**
     * Lends the next connection as Hikari would, with its meters, its leak detection and its own timeout. The connection
     * is ours from the look at its age on, so no other borrower can leave us with an older one.
     *
     * @return null if it has to be validated first
     */
    @Nullable
    Connection lendIfFresh(Wait wait) throws SQLException {
        long start = ClockSource.currentTime();
        IConcurrentBagEntry entry =
                wait.holdInterrupt().<@Nullable IConcurrentBagEntry, SQLException>call(() -> take(0));
        if (entry == null) {
            entry = wait.forceInterrupt()
                    .<@Nullable IConcurrentBagEntry, SQLException>call(() -> take(source.getConnectionTimeout()));
        }
        Object meters = read(members.meters, pool);
        if (entry == null) {
            invoke(members.recordTimeout, meters, start);
            throw (SQLException) Objects.requireNonNull(invoke(members.timeout, pool, start));
        }
        if (isStale(entry, 0)) {
            bag.requite(entry);
            return null;
        }
        invoke(members.recordBorrow, meters, entry, start);
        return (Connection) invoke(members.lend, entry, invoke(members.traceLeak, read(members.leaks, pool), entry));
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
        return (boolean) read(members.evict, entry)
                || ClockSource.elapsedMillis((long) read(members.lastAccessed, entry))
                        > (long) read(members.freshMillis, pool) - marginMillis;
    }

    private static Object read(Field field, Object owner) {
        return Objects.requireNonNull(ReflectionUtils.getField(field, owner));
    }

    private static @Nullable Object invoke(Method method, Object owner, @Nullable Object... arguments) {
        return ReflectionUtils.invokeMethod(method, owner, arguments);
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
            try {
                // With request boundaries, each borrow calls the driver.
                Assert.state(
                        !Boolean.getBoolean("com.zaxxer.hikari.enableRequestBoundaries"), "Request boundaries are on");
                Assert.state(version().matches(TESTED_VERSIONS), "Its version is " + version());
                Class<?> entry =
                        Class.forName("com.zaxxer.hikari.pool.PoolEntry", false, HikariPool.class.getClassLoader());
                Field meters = field(HikariPool.class.getSuperclass(), "metricsTracker");
                Field leaks = field(HikariPool.class, "leakTaskFactory");
                Method traceLeak = method(leaks.getType(), "schedule", entry);
                return new Members(
                        field(HikariPool.class, "connectionBag"),
                        field(HikariPool.class, "aliveBypassWindowMs"),
                        meters,
                        leaks,
                        field(entry, "lastAccessed"),
                        field(entry, "evict"),
                        method(meters.getType(), "recordBorrowStats", entry, long.class),
                        method(meters.getType(), "recordBorrowTimeoutStats", long.class),
                        traceLeak,
                        method(entry, "createProxyConnection", traceLeak.getReturnType()),
                        method(HikariPool.class, "createTimeoutException", long.class));
            } catch (ReflectiveOperationException | IOException | RuntimeException e) {
                LogFactory.getLog(HikariBorrow.class).warn(UNTESTED + ". " + e.getMessage());
                return null;
            }
        }

        private static String version() throws IOException {
            var pom = new ClassPathResource("/META-INF/maven/com.zaxxer/HikariCP/pom.properties", HikariPool.class);
            return PropertiesLoaderUtils.loadProperties(pom).getProperty("version", "");
        }

        private static Field field(Class<?> type, String name) throws NoSuchFieldException {
            Field field = type.getDeclaredField(name);
            field.setAccessible(true);
            return field;
        }

        private static Method method(Class<?> type, String name, Class<?>... parameters) throws NoSuchMethodException {
            Method method = type.getDeclaredMethod(name, parameters);
            method.setAccessible(true);
            return method;
        }
    }
}

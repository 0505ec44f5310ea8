package dev.timerwheel.internal.client.jdbc;

import com.zaxxer.hikari.pool.HikariPool;
import com.zaxxer.hikari.util.ConcurrentBag;
import com.zaxxer.hikari.util.ConcurrentBag.IConcurrentBagEntry;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.lang.reflect.Method;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Objects;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ReflectionUtils;

/**
 * The private members of Hikari's pool that a {@link HikariBag} needs. They are constant handles, which the compiler turns
 * into plain accesses, since every borrow under a limit uses them. Load it only if Hikari is there.
 */
final class HikariMembers {

    /** Null where reflection is barred, or this version has other members. */
    private static final @Nullable Handles HANDLES = Handles.find();

    private HikariMembers() {}

    /** The other methods work only if this returns true. */
    static boolean areFound() {
        return HANDLES != null;
    }

    @SuppressWarnings("unchecked")
    static ConcurrentBag<IConcurrentBagEntry> bag(HikariPool pool) {
        return (ConcurrentBag<IConcurrentBagEntry>) handles().bag.get(pool);
    }

    /** Returns for how long a connection may have been idle, and still be lent without a validation. */
    static long freshMillis(HikariPool pool) {
        return (long) handles().freshMillis.get(pool);
    }

    static long lastAccessed(IConcurrentBagEntry entry) {
        return (long) handles().lastAccessed.get(entry);
    }

    static boolean isEvicted(IConcurrentBagEntry entry) {
        return (boolean) handles().evict.getVolatile(entry);
    }

    /** Counts the borrow, starts the leak detection, and returns the pool's own proxy. */
    static Connection lend(HikariPool pool, IConcurrentBagEntry entry, long start) {
        Handles handles = handles();
        try {
            handles.recordBorrow.invoke(handles.meters.get(pool), entry, start);
            return (Connection) handles.lend.invoke(entry, handles.traceLeak.invoke(handles.leaks.get(pool), entry));
        } catch (Throwable e) {
            throw unchecked(e);
        }
    }

    /** Counts a borrow that has run into the pool's own timeout, and returns the pool's exception for that. */
    static SQLException timeOut(HikariPool pool, long start) {
        Handles handles = handles();
        try {
            handles.recordTimeout.invoke(handles.meters.get(pool), start);
            return (SQLException) handles.timeout.invoke(pool, start);
        } catch (Throwable e) {
            throw unchecked(e);
        }
    }

    private static Handles handles() {
        return Objects.requireNonNull(HANDLES);
    }

    private static RuntimeException unchecked(Throwable failure) {
        ReflectionUtils.rethrowRuntimeException(failure);
        return new IllegalStateException(failure);
    }

    private record Handles(
            VarHandle bag,
            VarHandle freshMillis,
            VarHandle meters,
            VarHandle leaks,
            VarHandle lastAccessed,
            VarHandle evict,
            MethodHandle recordBorrow,
            MethodHandle recordTimeout,
            MethodHandle traceLeak,
            MethodHandle lend,
            MethodHandle timeout) {

        static @Nullable Handles find() {
            // With this, each borrow calls the driver.
            if (Boolean.getBoolean("com.zaxxer.hikari.enableRequestBoundaries")) {
                return null;
            }
            try {
                Class<?> entry =
                        Class.forName("com.zaxxer.hikari.pool.PoolEntry", false, HikariPool.class.getClassLoader());
                VarHandle meters = field(HikariPool.class.getSuperclass(), "metricsTracker");
                VarHandle leaks = field(HikariPool.class, "leakTaskFactory");
                MethodHandle traceLeak = method(leaks.varType(), "schedule", entry);
                return new Handles(
                        field(HikariPool.class, "connectionBag"),
                        field(HikariPool.class, "aliveBypassWindowMs"),
                        meters,
                        leaks,
                        field(entry, "lastAccessed"),
                        field(entry, "evict"),
                        method(meters.varType(), "recordBorrowStats", entry, long.class),
                        method(meters.varType(), "recordBorrowTimeoutStats", long.class),
                        traceLeak,
                        method(entry, "createProxyConnection", traceLeak.type().returnType()),
                        method(HikariPool.class, "createTimeoutException", long.class));
            } catch (ReflectiveOperationException | RuntimeException e) {
                LogFactory.getLog(HikariMembers.class).debug("Cannot look into Hikari's pool", e);
                return null;
            }
        }

        private static VarHandle field(Class<?> type, String name) throws ReflectiveOperationException {
            return MethodHandles.privateLookupIn(type, MethodHandles.lookup())
                    .unreflectVarHandle(type.getDeclaredField(name));
        }

        private static MethodHandle method(Class<?> type, String name, Class<?>... parameters)
                throws ReflectiveOperationException {
            Method method = type.getDeclaredMethod(name, parameters);
            method.setAccessible(true);
            return MethodHandles.lookup().unreflect(method);
        }
    }
}

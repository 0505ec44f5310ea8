package dev.timerwheel.internal.client.jdbc;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import com.zaxxer.hikari.HikariDataSource;
import com.zaxxer.hikari.pool.HikariPool;
import com.zaxxer.hikari.util.ClockSource;
import com.zaxxer.hikari.util.ConcurrentBag;
import com.zaxxer.hikari.util.ConcurrentBag.IConcurrentBagEntry;
import dev.timerwheel.Deadline;
import java.sql.Connection;
import java.sql.SQLException;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;

/**
 * The connections of a running Hikari pool, reached past its {@code getConnection}. That method validates a connection
 * which has been idle for half a second, and nothing can end a validation. Load it only if Hikari is there. Thread-safe.
 */
final class HikariBag {

    /** Allows for the time between our look at a connection and Hikari's. */
    private static final long MARGIN_MILLIS = 100;

    private final HikariDataSource source;
    private final HikariPool pool;
    private final ConcurrentBag<IConcurrentBagEntry> bag;

    private HikariBag(HikariDataSource source, HikariPool pool) {
        this.source = source;
        this.pool = pool;
        this.bag = HikariMembers.bag(pool);
    }

    /** Returns null if only Hikari's own borrow will do: it has to start the pool, or to refuse, or to suspend. */
    static @Nullable HikariBag of(DataSource hikari) {
        HikariDataSource source = (HikariDataSource) hikari;
        return HikariMembers.areFound()
                        && source.getHikariPoolMXBean() instanceof HikariPool pool
                        && !source.isClosed()
                        && !source.isAllowPoolSuspension()
                ? new HikariBag(source, pool)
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
            throw HikariMembers.timeOut(pool, start);
        }
        if (isStale(entry, 0)) {
            bag.requite(entry);
            return null;
        }
        return HikariMembers.lend(pool, entry, start);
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
        return HikariMembers.isEvicted(entry)
                || ClockSource.elapsedMillis(HikariMembers.lastAccessed(entry))
                        > HikariMembers.freshMillis(pool) - marginMillis;
    }
}

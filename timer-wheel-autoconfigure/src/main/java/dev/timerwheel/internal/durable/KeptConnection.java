package dev.timerwheel.internal.durable;

import java.sql.Connection;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;
import org.springframework.dao.ConcurrencyFailureException;
import org.springframework.jdbc.support.JdbcUtils;

/**
 * The one connection for claims, polls and heartbeats. It is kept while any timer runs: otherwise the application could
 * hold the whole pool until another instance took the runs over. Thread-safe.
 */
final class KeptConnection {

    // Runs that follow each other without a gap would keep one connection for ever, and the pool could never retire it.
    private static final long RENEW_AFTER_NANOS = Duration.ofSeconds(1).toNanos();

    private final DataSource dataSource;
    private final Duration timeout;
    private final BooleanSupplier needed;
    private final AtomicLong borrowedNanos = new AtomicLong();

    private @Nullable Connection kept; // guarded by this

    KeptConnection(DataSource dataSource, Duration timeout, BooleanSupplier needed) {
        this.dataSource = dataSource;
        this.timeout = timeout;
        this.needed = needed;
    }

    synchronized void use(Consumer<Sql> work) {
        try {
            if (kept == null) {
                kept = Sql.call(dataSource::getConnection);
                borrowedNanos.set(System.nanoTime());
            }
            new Sql(kept).within(timeout, sql -> {
                work.accept(sql);
                return true;
            });
        } catch (RuntimeException e) {
            if (!(e instanceof ConcurrencyFailureException)) {
                replace(null);
            }
            throw e;
        } finally {
            releaseUnlessNeeded();
        }
    }

    /** For a method's thread, which can afford to wait for the pool: the old connection serves meanwhile. */
    void renewIfOld() {
        long since = borrowedNanos.get();
        long now = System.nanoTime();
        if (now - since > RENEW_AFTER_NANOS && needed.getAsBoolean() && borrowedNanos.compareAndSet(since, now)) {
            Sql.cleanUp(() -> {
                Connection fresh = dataSource.getConnection();
                // A lazy data source takes nothing from its pool until the connection is used.
                Sql.cleanUp(fresh::getMetaData);
                replace(fresh);
            });
        }
    }

    void releaseUnlessNeeded() {
        // A run's end must not wait for a statement, unless it is the last run.
        if (!needed.getAsBoolean()) {
            synchronized (this) {
                if (!needed.getAsBoolean()) {
                    replace(null);
                }
            }
        }
    }

    private synchronized void replace(@Nullable Connection fresh) {
        JdbcUtils.closeConnection(kept);
        kept = fresh;
    }
}

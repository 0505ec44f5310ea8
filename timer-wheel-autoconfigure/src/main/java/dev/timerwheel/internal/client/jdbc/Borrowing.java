package dev.timerwheel.internal.client.jdbc;

import dev.timerwheel.Deadline;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Map;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.atomic.AtomicBoolean;
import javax.sql.DataSource;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ReflectionUtils;

/**
 * Ends the wait for a connection at the deadline. Thread-safe.
 *
 * <p>An interrupt ends a wait in a pool's queue. It does not end a connect or a validation on a platform thread, and on
 * a virtual thread it breaks every connection that the pool tries. So a borrow that may talk to the server is made on
 * another thread, which the caller can leave behind. That costs about as much as a query, and loses the caller's
 * thread-locals, so all other borrows stay on the caller's thread.
 */
@SuppressWarnings("try") // a registration does its work by being open
final class Borrowing {

    private final ThreadPoolExecutor threads;
    private final Map<Class<? extends DataSource>, Lender> lenders = new ConcurrentHashMap<>();

    Borrowing(ThreadPoolExecutor threads) {
        this.threads = threads;
    }

    /** One of the two {@code getConnection} methods, with its arguments. */
    interface Borrow {
        Connection from(DataSource source) throws SQLException;
    }

    Connection borrow(DataSource source, Borrow borrow) throws SQLException {
        try (var waiting = Deadline.blockedOn("pool")) {
            Deadline deadline = Deadline.current().orElse(null);
            if (deadline == null) {
                return borrow.from(source);
            }
            Refusal.throwIfExpired(deadline);
            try (var held = Deadline.holdInterrupt()) {
                return borrow(source, borrow, deadline);
            }
        }
    }

    /** Makes a call on this thread, and interrupts it at the deadline in any mode. Hold the deadline's own interrupt. */
    static <T extends @Nullable Object> T interruptibly(Deadline deadline, DriverCall<T> call) throws SQLException {
        Thread caller = Thread.currentThread();
        AtomicBoolean ours = new AtomicBoolean();
        try (var hook = deadline.onExpiry(() -> {
            ours.set(!caller.isInterrupted());
            caller.interrupt();
        })) {
            Refusal.throwIfExpired(deadline);
            try {
                return call.call();
            } catch (SQLException e) {
                throw asTimeout(deadline, e);
            }
        } finally {
            if (ours.get()) {
                Thread.interrupted();
            }
        }
    }

    private Connection borrow(DataSource source, Borrow borrow, Deadline deadline) throws SQLException {
        DriverCall<Connection> call = () -> borrow.from(source);
        return switch (lenders.computeIfAbsent(source.getClass(), Lender::of)) {
            case WATCHED -> call.call();
            case ROUTER -> borrow(SpringDataSources.route(source), borrow, deadline);
            case HIKARI -> fromHikari(HikariBag.of(source), call, deadline);
            case HIKARI_SUBCLASS -> fromHikariOnThisThread(HikariBag.of(source), call, deadline);
            case ANY_THREAD -> elsewhere(deadline, call);
            case UNKNOWN -> interruptibly(deadline, call);
        };
    }

    private Connection fromHikari(@Nullable HikariBag bag, DriverCall<Connection> call, Deadline deadline)
            throws SQLException {
        Connection fresh = bag == null ? null : bag.lendIfFresh(deadline);
        if (fresh == null && bag != null && bag.tracesLeaks()) {
            elsewhere(deadline, bag::borrow).close();
            fresh = bag.lendIfFresh(deadline);
        }
        return fresh != null ? fresh : elsewhere(deadline, call);
    }

    /** Borrows a connection and gives it back first, so that the real borrow finds one that needs no validation. */
    private Connection fromHikariOnThisThread(@Nullable HikariBag bag, DriverCall<Connection> call, Deadline deadline)
            throws SQLException {
        if (bag != null && bag.isNextStale()) {
            elsewhere(deadline, bag::borrow).close();
        }
        return interruptibly(deadline, call);
    }

    private Connection elsewhere(Deadline deadline, DriverCall<Connection> call) throws SQLException {
        CompletableFuture<Connection> result = new CompletableFuture<>();
        Runnable task = () -> lend(call, result);
        try {
            threads.execute(task);
        } catch (RejectedExecutionException closing) {
            return interruptibly(deadline, call);
        }
        try (var hook = deadline.onExpiry(() -> result.cancel(false))) {
            result.get();
        } catch (InterruptedException e) {
            SQLException interrupted = asTimeout(deadline, interrupted(e));
            if (result.cancel(false)) {
                threads.remove(task);
                throw interrupted;
            }
        } catch (CancellationException e) {
            threads.remove(task);
            Refusal.throwIfExpired(deadline);
        } catch (ExecutionException e) {
            // Thrown below.
        }
        try {
            return result.join();
        } catch (CompletionException e) {
            if (e.getCause() instanceof SQLException failure) {
                throw failure;
            }
            ReflectionUtils.rethrowRuntimeException(e.getCause() != null ? e.getCause() : e);
            throw e;
        }
    }

    private static void lend(DriverCall<Connection> call, CompletableFuture<Connection> result) {
        try {
            Connection connection = call.call();
            if (!result.complete(connection)) {
                connection.close();
            }
        } catch (SQLException | RuntimeException | Error e) {
            if (!result.completeExceptionally(e)) {
                LogFactory.getLog(Borrowing.class).debug("A borrow failed after its caller had left", e);
            }
        }
    }

    static SQLException interrupted(InterruptedException e) {
        Thread.currentThread().interrupt();
        return new SQLException("Interrupted while waiting for a connection", e);
    }

    private static SQLException asTimeout(Deadline deadline, SQLException failure) {
        try {
            Refusal.throwIfExpired(deadline);
            return failure;
        } catch (SQLException timeout) {
            timeout.addSuppressed(failure);
            return timeout;
        }
    }
}

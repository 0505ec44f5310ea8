package dev.timerwheel.internal.client.jdbc;

import dev.timerwheel.Deadline;
import java.sql.SQLException;
import java.sql.SQLTimeoutException;
import java.sql.Statement;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/**
 * The calls into the driver that follow each other under one deadline, and the one hook that they share. It starts a
 * {@link Rescue} for the call that is running at the deadline. Each call after that has an exchange of its own.
 *
 * <p>The caller sets {@code inDriver} and then reads {@code expired}; the hook does the reverse. So a call sees the
 * expiry, or is rescued, or both.
 */
final class Exchange {

    final ConnectionWatch watch;

    /** Null for the clean-up after a timed call, which is overdue from its start. */
    final @Nullable Deadline deadline;

    private final AtomicBoolean inDriver;
    private final Deadline.@Nullable Registration hook;

    // Of the latest call. Written by the caller before it sets inDriver.
    private Rule rule;
    private @Nullable Statement statement;

    // Written by the hook.
    private volatile boolean expired;
    private volatile @Nullable Rescue rescue;

    /** Follow it with {@link #enter}. */
    Exchange(ConnectionWatch watch, Rule rule, @Nullable Statement statement, @Nullable Deadline deadline) {
        this.watch = watch;
        this.rule = rule;
        this.statement = statement;
        this.deadline = deadline;
        // A call that is never refused must be rescued however early the hook runs.
        this.inDriver = new AtomicBoolean(!rule.refuses());
        if (deadline == null || deadline.isExpired()) {
            this.hook = null;
            expire();
        } else {
            this.hook = deadline.onExpiry(this::expire);
        }
    }

    /** Begins the first call. */
    void enter() throws SQLTimeoutException {
        inDriver.set(true);
        if (expired && deadline != null && rule.refuses()) {
            Refusal.throwIfExpired(deadline);
        }
    }

    /** Begins a further call. If it returns false, {@link #end} this exchange and make a new one. */
    boolean tryEnter(Rule next, @Nullable Statement itsStatement, @Nullable Deadline current) {
        // Reading the clock costs a good part of a row, so a fetch relies on the hook.
        if (expired || current == null || !current.equals(deadline) || (next != Rule.FETCH && current.isExpired())) {
            return false;
        }
        rule = next;
        statement = itsStatement;
        inDriver.set(true);
        return !expired;
    }

    /** Ends a call. A cancel that this is too late to prevent is waited for by {@link #end}, before the next call. */
    void leave() {
        inDriver.lazySet(false);
    }

    boolean isInDriver() {
        return inDriver.get();
    }

    boolean hasExpired() {
        return expired;
    }

    /**
     * Waits for a cancel that is being sent, but no longer than the grace.
     *
     * @param failure what the driver threw
     * @return whether no cancel can arrive later, so that the connection may serve someone else
     */
    boolean end(@Nullable SQLException failure) {
        inDriver.set(false);
        if (hook != null) {
            hook.close();
        }
        Rescue started = rescue;
        return started == null || started.end(failure);
    }

    private void expire() {
        expired = true;
        if (inDriver.get()) {
            Rescue starting = new Rescue(this, rule, statement);
            rescue = starting;
            starting.start();
        }
    }
}

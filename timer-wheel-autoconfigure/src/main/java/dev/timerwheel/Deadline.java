package dev.timerwheel;

import dev.timerwheel.internal.guard.Frame;
import dev.timerwheel.internal.guard.Hook;
import dev.timerwheel.internal.guard.Scope;
import java.time.Duration;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The tightest limit around a timed call. It may be handed to, and used from, any thread. */
public final class Deadline {

    final Scope scope;

    Deadline(Scope scope) {
        this.scope = scope;
    }

    /** Returns the deadline of the timed call that this thread is in. Callbacks and child threads never inherit one. */
    public static Optional<Deadline> current() {
        Scope scope = Scope.current();
        return scope == null ? Optional.empty() : Optional.of(new Deadline(scope));
    }

    /**
     * Runs work that must finish even if the call around it is out of time, such as an audit write. It sees no deadline,
     * and an interrupt that falls due is held until it ends. It does not leave a transaction.
     */
    public static <T extends @Nullable Object, E extends Exception> T detached(TimedCall<T, E> work) throws E {
        Objects.requireNonNull(work, "work");
        Frame frame = Frame.detach();
        try {
            return work.call();
        } finally {
            frame.pop();
        }
    }

    /**
     * Holds back the interrupts of this thread's deadlines until the result is closed, on this thread. One that is due
     * is delivered then. The deadline stays visible and its hooks run. For a client that an interrupt would damage.
     */
    public static Registration holdInterrupt() {
        return Frame.hold()::pop;
    }

    /**
     * Notes that this thread waits for a client until the result is closed, so that a timeout can say where the time
     * went. It reaches report-only limits too, and does nothing outside a limit.
     *
     * @param client a constant such as {@code "http"}, and never an address or a query
     */
    public static Registration blockedOn(String client) {
        return () -> {};
    }

    /** Like {@link #blockedOn}, for a client that blocks no thread. Any thread may close the result. */
    public Registration waitingOn(String client) {
        return () -> {};
    }

    /** Like {@link #check()}, with what the work threw as the cause. */
    public void check(Throwable cause) {
        Scope expired = scope.expired();
        if (expired != null) {
            throw expired.timeout(cause);
        }
    }

    /** Returns whether both stand for the same call. */
    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Deadline deadline && deadline.scope == scope;
    }

    @Override
    public int hashCode() {
        return scope.hashCode();
    }

    /** Returns the time left, or zero. */
    public Duration remaining() {
        return Duration.ofNanos(scope.remainingNanos());
    }

    /** Reads the clock. If the deadline has passed, its expiry is delivered and the call will fail. */
    public boolean isExpired() {
        return scope.expired() != null;
    }

    /** Throws {@link WheelTimeoutException} if {@link #isExpired}. */
    public void check() {
        Scope expired = scope.expired();
        if (expired != null) {
            throw expired.timeout(null);
        }
    }

    /**
     * Closes {@code abort} at the deadline, to stop work that an interrupt does not: {@code onExpiry(socket)},
     * {@code onExpiry(statement::cancel)}. It is closed at most once, on a pool thread; if the deadline has already
     * passed, at once and on this thread. What it throws is logged. The registration ends with the call at the latest.
     */
    public Registration onExpiry(AutoCloseable abort) {
        Hook hook = scope.onExpiry(Objects.requireNonNull(abort, "abort"));
        return hook::close;
    }

    /**
     * Runs work on this thread under this deadline, as the call that it belongs to would: the work sees it as
     * {@link #current}, is interrupted unless that call is cooperative, and ends in a {@link WheelTimeoutException} if
     * it runs out of time.
     */
    public <T extends @Nullable Object, E extends Exception> T call(TimedCall<T, E> work) throws E {
        Objects.requireNonNull(work, "work");
        return within(scope.enterHere(), work);
    }

    /** Runs the body of a call that has begun on this thread, and ends that call. */
    static <T extends @Nullable Object, E extends Exception> T within(Scope scope, TimedCall<T, E> work) throws E {
        T result;
        try {
            result = work.call();
        } catch (Throwable failure) {
            scope.exit(failure);
            throw failure;
        }
        scope.exit(null);
        return result;
    }

    /** A hook that waits for a deadline. */
    public interface Registration extends AutoCloseable {

        /** Withdraws the hook. If it is running, waits for it; it never starts afterwards. */
        @Override
        void close();
    }
}

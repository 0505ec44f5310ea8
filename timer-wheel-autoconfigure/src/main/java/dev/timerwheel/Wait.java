package dev.timerwheel;

import java.time.Duration;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * One operation of a client, such as a query or a request, which the deadline stops. Outside a limit it only runs the
 * work. Like most connections, it serves one thread at a time.
 *
 * <pre>{@code
 * try (Wait wait = Deadline.waitFor("ledger").onExpiry(socket)) {
 *     return wait.call(() -> exchange(socket, question));
 * }
 * }</pre>
 *
 * <p><b>Work is stopped once.</b> The first operation that meets the deadline fails. The thread's later operations are
 * clean-up: they run, uninterrupted, until the {@linkplain TimerWheel.Builder#cleanupGrace clean-up grace} is over, which
 * then is their deadline. A retry is still refused: the operation that was stopped, and the steps before it.
 *
 * <p><b>A deadline ends with a call that returns in time.</b> A wait that outlives its call, as the body of a response
 * may, is limited only by the call in which it is used next, if any.
 *
 * <p>Its time is noted, also under a report-only limit: from its opening to the end of its first call, and during later
 * calls.
 */
public interface Wait extends AutoCloseable {

    /**
     * Closes {@code stop} at the deadline, on a pool thread, unless this wait is closed by then. If the deadline has
     * passed, it is closed at once. Several stops run in the order in which they were added. What they throw is logged.
     */
    Wait onExpiry(AutoCloseable stop);

    /**
     * Closes {@code stop} if this wait is still open {@code grace} after the deadline: a harder stop, for when the first
     * has not worked. A wait that begins later than that still gets a moment. {@link #close} does not wait for it.
     */
    Wait afterGrace(Duration grace, AutoCloseable stop);

    /**
     * Closes {@code reclaim} if the timed call times out and its work ends while this wait is still open, on the thread
     * that ends the call. For what is borrowed as long as the wait is open, and may never be given back.
     */
    Wait onLeak(AutoCloseable reclaim);

    /** Keeps the deadline's interrupt away from {@link #call}, for a client that an interrupt would damage. */
    Wait holdInterrupt();

    /**
     * Interrupts {@link #call} at the deadline, after the stops and in any {@link TimeoutMode}, for a client that nothing
     * else ends. The interrupt is taken back before {@code call} returns. A wait inside it begins no clean-up, so the
     * client's own retries are refused.
     */
    Wait forceInterrupt();

    /**
     * Marks an operation that releases something, such as a rollback. It runs even after the deadline, uninterrupted, and
     * its failure stays its own. The stops still apply, so bound it with {@link #afterGrace}.
     */
    Wait neverRefuse();

    /**
     * Says which operation this is, by a value such as a statement with its parameters. A retry in a loop is recognised by
     * its stack alone; with an equal value, so is a retry from another place in the code.
     */
    Wait operation(@Nullable Object identity);

    /**
     * Runs the operation on this thread. A result is returned even if it is late.
     *
     * @throws WheelTimeoutException if the operation is refused, or fails after the deadline
     */
    <T extends @Nullable Object, E extends Exception> T call(TimedCall<T, E> work) throws E;

    /**
     * Like {@link #call}, for work that nothing can stop, such as a connect. Under a limit it runs on a helper thread,
     * without this thread's context, and the caller leaves at the deadline. Work that has not begun by then never does.
     *
     * @param owner the long-lived pool or client that the work belongs to. Each has its own share of the helper threads.
     * @param late gets a result that came after the caller had left, to close it
     * @throws InterruptedException if something other than the deadline interrupts the caller
     */
    <T extends @Nullable Object, E extends Exception> T callElsewhere(
            Object owner, TimedCall<T, E> work, Consumer<? super T> late) throws E, InterruptedException;

    /** Runs a task on a helper thread of {@code owner}, such as a stop that may hang. Outside a limit, on this thread. */
    void runElsewhere(Object owner, Runnable task);

    /**
     * Begins a step that is too frequent for {@link #call}, such as reading a row. Follow it with {@link #end}. It allocates
     * nothing, reads no clock, notes no time and leaves the interrupt alone.
     *
     * @throws WheelTimeoutException if this wait {@link #wasStopped}
     */
    void begin();

    /** Ends what {@link #begin} has begun. If the step has failed, follow it with {@link #check(Throwable)}. */
    void end();

    /** Refuses the operation as {@link #call} would, for a client that has something to prepare first. */
    void check();

    /** Throws the timeout, with this failure as its cause, if the deadline has passed. */
    void check(Throwable failure);

    /**
     * Notes that the operation sends something that no rollback undoes. Call it just before sending.
     *
     * @see WheelTimeoutException#mayHaveTakenEffect
     */
    void mayTakeEffect();

    /** Returns the time that the operation may take, to tell the other side. Empty if there is no deadline. */
    Optional<Duration> budget();

    /** Returns whether the wait was opened in a timed call, even in one that is only watched and has no deadline. */
    boolean isTimed();

    /** Returns whether there is a deadline. */
    boolean isLimited();

    /**
     * Returns whether this wait may serve a further operation in place of a new one: this thread is still in the same timed
     * call, and the wait's deadline is not known to have passed. It reads no clock.
     */
    boolean isReusable();

    /** Returns whether the operation is clean-up: the timeout has been thrown into this thread already. */
    boolean isCleanUp();

    /** Returns whether the deadline has stopped or refused this wait. Any thread may ask. */
    boolean wasStopped();

    /**
     * Returns false between two calls or steps. Any thread may ask. If a stop gets false, the next call or step is
     * refused, so there is nothing to cancel.
     */
    boolean isWaiting();

    /** Ends the wait. A stop that is running is waited for, and none starts afterwards. Idempotent. */
    @Override
    void close();
}

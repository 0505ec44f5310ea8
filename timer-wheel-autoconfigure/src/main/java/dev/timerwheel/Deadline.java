package dev.timerwheel;

import dev.timerwheel.internal.call.Binding;
import dev.timerwheel.internal.call.BlockingCall;
import dev.timerwheel.internal.call.BlockingWait;
import dev.timerwheel.internal.call.Call;
import dev.timerwheel.internal.call.CallStack;
import dev.timerwheel.internal.call.CleanUp;
import dev.timerwheel.internal.call.Hook;
import dev.timerwheel.internal.call.Ledger;
import dev.timerwheel.internal.call.Running;
import dev.timerwheel.internal.call.Visit;
import java.time.Duration;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/** The tightest limit around a timed call. It may be handed to, and used from, any thread. */
public final class Deadline {

    private static final Registration NOTHING = () -> {};

    final Call call;

    /** Set if this was read from a thread for a snapshot of its thread-locals, which must not carry it on. */
    final CallStack.@Nullable Shown copyOf;

    Deadline(Call call, CallStack.@Nullable Shown copyOf) {
        this.call = call;
        this.copyOf = copyOf;
    }

    /**
     * Returns the deadline of the timed call that this thread is in. Other threads get it only by {@link
     * #propagating(Executor)} or {@link #call}.
     */
    @SuppressWarnings("unchecked") // only this method sets the field
    public static Optional<Deadline> current() {
        Call innermost = CallStack.current();
        Call call = innermost == null ? null : innermost.enforcing();
        if (call == null) {
            return Optional.empty();
        }
        Object cachedDeadline = call.cachedDeadline;
        if (cachedDeadline == null) {
            cachedDeadline = Optional.of(new Deadline(call, null));
            call.cachedDeadline = cachedDeadline;
        }
        return (Optional<Deadline>) cachedDeadline;
    }

    /**
     * Returns an executor that runs each task under the deadline that was current when it was handed in, as {@link
     * #propagating(Runnable)} describes.
     */
    public static Executor propagating(Executor executor) {
        Objects.requireNonNull(executor, "executor");
        return task -> executor.execute(propagating(task));
    }

    /**
     * Returns a task that runs under the deadline that is current now, as in {@code
     * setTaskDecorator(Deadline::propagating)}. It sees that deadline, and is interrupted when its call would be. If it
     * starts too late it still runs, expired and interrupted, so that a future which it completes does not stay open.
     * It throws only what the task throws, and leaves its thread clean. Outside any call this returns the task.
     */
    public static Runnable propagating(Runnable task) {
        Objects.requireNonNull(task, "task");
        Call call = CallStack.current();
        if (call == null) {
            return task;
        }
        if (call.enforcing() == null) {
            // A request without a limit must still learn what the task has done, in case a call inside it times out.
            return Visit.around(call, false, task);
        }
        return () -> {
            BlockingCall running = BlockingCall.join(call);
            try {
                task.run();
            } finally {
                running.leave();
            }
        };
    }

    /**
     * Runs work that must finish even if the call around it is out of time, such as an audit write. It sees no deadline,
     * and an interrupt that falls due is held until it ends. It does not leave a transaction.
     */
    public static <T extends @Nullable Object, E extends Exception> T detached(TimedCall<T, E> work) throws E {
        Objects.requireNonNull(work, "work");
        Binding binding = Binding.detach();
        try {
            return work.call();
        } finally {
            binding.unbind();
        }
    }

    /**
     * Opens a wait for a client, which this thread's deadline stops. Outside a limit the result only runs the work.
     *
     * @param client a constant such as {@code "http"}, and never an address or a query
     */
    public static Wait waitFor(String client) {
        return BlockingWait.open(Objects.requireNonNull(client, "client"));
    }

    /**
     * Holds back the interrupts of this thread's deadlines until the result is closed, on this thread. One that is due
     * is delivered then. The deadline stays visible and its hooks run. For a client that an interrupt would damage.
     */
    public static Registration holdInterrupt() {
        return CallStack.current() == null ? NOTHING : Binding.hold()::unbind;
    }

    /**
     * Notes that this thread waits for a client until the result is closed, so that a timeout can say where the time
     * went. It reaches report-only limits too, and does nothing outside a limit.
     *
     * @param client a constant such as {@code "http"}, and never an address or a query
     */
    public static Registration blockedOn(String client) {
        Objects.requireNonNull(client, "client");
        Call call = CallStack.current();
        return call == null ? NOTHING : Ledger.waitBegan(call, client)::run;
    }

    /** Like {@link #blockedOn}, for a client that blocks no thread. Any thread may close the result. */
    public Registration waitingOn(String client) {
        return Ledger.waitBegan(call, Objects.requireNonNull(client, "client"))::run;
    }

    /** Returns the time left, or zero. */
    public Duration remaining() {
        return Duration.ofNanos(call.remainingNanos());
    }

    /** Reads the clock. If the deadline has passed, its expiry is delivered and the call will fail. */
    public boolean isExpired() {
        return call.expireIfDue();
    }

    /** Throws {@link WheelTimeoutException} if {@link #isExpired}. What the thread does next is {@linkplain Wait clean-up}. */
    public void check() {
        throwIfExpired(null);
    }

    /** Like {@link #check()}, with what the work threw as the cause. */
    public void check(Throwable cause) {
        throwIfExpired(cause);
    }

    /**
     * Closes {@code abort} at the deadline, to stop work that an interrupt does not: {@code onExpiry(socket)},
     * {@code onExpiry(statement::cancel)}. It is closed at most once: on a pool thread, or, if blocked hooks fill
     * that pool, on the one that ends the registration. If the deadline has already passed, it is closed at once and on
     * this thread.
     *
     * <p> What it throws is logged. The registration ends with the call at the latest.
     */
    public Registration onExpiry(AutoCloseable abort) {
        Hook hook = call.onExpiry(Objects.requireNonNull(abort, "abort"));
        return hook::close;
    }

    /**
     * Runs work on this thread under this deadline, as the call that it belongs to would: the work sees it as
     * {@link #current}, is interrupted unless that call is cooperative, and ends in a {@link WheelTimeoutException} if
     * it runs out of time.
     */
    public <T extends @Nullable Object, E extends Exception> T call(TimedCall<T, E> work) throws E {
        Objects.requireNonNull(work, "work");
        check();
        return within(BlockingCall.join(call), work);
    }

    /** Returns whether both stand for the same call. */
    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Deadline deadline && deadline.call == call;
    }

    @Override
    public int hashCode() {
        return call.hashCode();
    }

    private void throwIfExpired(@Nullable Throwable cause) {
        if (call.expireIfDue()) {
            CleanUp.beginHere();
            throw call.timeout(cause);
        }
    }

    /** Runs the body of a call that has begun on this thread, and ends that call. */
    static <T extends @Nullable Object, E extends Exception> T within(Running running, TimedCall<T, E> work) throws E {
        T result;
        try {
            result = work.call();
        } catch (Throwable failure) {
            running.complete(failure);
            throw failure;
        }
        running.complete(null);
        return result;
    }

    /** A hook that waits for a deadline, a held interrupt, or a noted wait. */
    public interface Registration extends AutoCloseable {

        /** Ends it. A hook that is running is waited for, and none starts afterwards. */
        @Override
        void close();
    }
}

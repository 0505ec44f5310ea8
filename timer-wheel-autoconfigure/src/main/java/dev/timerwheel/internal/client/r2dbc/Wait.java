package dev.timerwheel.internal.client.r2dbc;

import dev.timerwheel.Deadline;
import dev.timerwheel.WheelTimeoutException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import reactor.core.scheduler.Schedulers;

/** One wait under a deadline. The answer, a cancellation and the deadline race to {@link #end} it. Thread-safe. */
final class Wait {

    private final Deadline deadline;
    private final CompletableFuture<Boolean> expiry = new CompletableFuture<>();
    private final AtomicBoolean over = new AtomicBoolean();
    private final Deadline.Registration hook;
    private final Deadline.Registration mark;

    /** @throws WheelTimeoutException if the call has timed out */
    Wait(Deadline deadline, String client) {
        this.deadline = deadline;
        // The hook decides, and not the clock: a subscription may outlive a call that ended in time.
        this.hook = deadline.onExpiry(() -> expiry.complete(true));
        if (expiry.isDone()) {
            deadline.check();
        }
        this.mark = deadline.waitingOn(client);
    }

    /** At the deadline, ends this wait and passes on the timeout, unless it is over by then. */
    @SuppressWarnings("FutureReturnValueIgnored") // a scheduler that refuses has been shut down with the application
    void onTimeout(Consumer<WheelTimeoutException> action) {
        // Not on the hook's thread: the action runs the user's operators, and ending a wait waits for its hook.
        expiry.thenRun(() -> Schedulers.boundedElastic().schedule(() -> {
            try {
                deadline.check();
            } catch (WheelTimeoutException timeout) {
                if (end()) {
                    action.accept(timeout);
                }
            }
        }));
    }

    /** Returns true to the first caller only. */
    boolean end() {
        if (!over.compareAndSet(false, true)) {
            return false;
        }
        hook.close();
        mark.close();
        return true;
    }
}

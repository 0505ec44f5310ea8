package dev.timerwheel.internal.reactor;

import dev.timerwheel.Deadline;
import dev.timerwheel.internal.call.ApiMembers;
import dev.timerwheel.internal.call.Call;
import dev.timerwheel.internal.call.CallStack;
import dev.timerwheel.internal.call.Visit;
import io.micrometer.context.ThreadLocalAccessor;
import org.jspecify.annotations.Nullable;
import reactor.core.CoreSubscriber;

/**
 * Shows the {@link Deadline} of a Reactor {@code Context} on the thread that runs an operator.
 *
 * <p>An accessor is global, so every snapshot of thread-locals asks it too, such as that of a task decorator. What it
 * hands out is therefore marked as a copy, and setting a copy changes nothing. Only a stream's own {@code Context}
 * brings a deadline to a thread, and {@link #carry} between Reactor's threads.
 */
final class DeadlineAccessor implements ThreadLocalAccessor<Deadline> {

    /** Has a task see the stream's deadline that this thread sees, or else that of the operator which schedules it. */
    static Runnable carry(Runnable task) {
        CallStack.Shown shown = CallStack.shown();
        if (shown == null || CallStack.current() != shown.call()) {
            Call call = CallContext.actualOf(task) instanceof CoreSubscriber<?> subscriber
                    ? CallContext.callIn(subscriber.currentContext())
                    : null;
            // A stream is cancelled at its deadline, so what it schedules afterwards is clean-up.
            return call == null ? task : Visit.around(call, call.hasTimedOut(), task);
        }
        return () -> {
            CallStack.Shown before = CallStack.shown();
            CallStack.show(shown.call());
            try {
                task.run();
            } finally {
                CallStack.restore(before);
            }
        };
    }

    @Override
    public Object key() {
        return Deadline.class;
    }

    @Override
    public @Nullable Deadline getValue() {
        CallStack.Shown shown = CallStack.shown();
        return shown == null ? null : ApiMembers.newDeadline(shown.call(), shown);
    }

    @Override
    public void setValue(Deadline deadline) {
        if (ApiMembers.copyOf(deadline) == null) {
            CallStack.show(ApiMembers.callOf(deadline));
        }
    }

    @Override
    public void setValue() {
        CallStack.restore(null);
    }

    @Override
    public void restore(Deadline previous) {
        CallStack.restore(ApiMembers.copyOf(previous));
    }
}

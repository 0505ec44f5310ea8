package dev.timerwheel.internal.reactor;

import dev.timerwheel.Deadline;
import dev.timerwheel.internal.call.ApiMembers;
import dev.timerwheel.internal.call.Binding;
import dev.timerwheel.internal.call.Call;
import dev.timerwheel.internal.call.CallStack;
import dev.timerwheel.internal.call.CleanUp;
import dev.timerwheel.internal.call.CodePosition;
import java.time.Duration;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The timed call, if any, that an operation is for, whichever thread it runs on. Immutable, and free of Reactor. */
public final class Origin {

    static final Origin NONE = new Origin(null, null, null, null);

    final @Nullable Call call;
    final @Nullable Binding binding;

    /** Set if the thread blocks for the operation. */
    final @Nullable CodePosition blockedAt;

    private final @Nullable Thread thread;

    private Origin(
            @Nullable Call call, @Nullable Thread thread, @Nullable Binding binding, @Nullable CodePosition blockedAt) {
        this.call = call;
        this.thread = thread;
        this.binding = binding;
        this.blockedAt = blockedAt;
    }

    /** Returns the origin of an operation that this thread only starts. */
    public static Origin here() {
        return new Origin(CallStack.current(), Thread.currentThread(), CallStack.top(), null);
    }

    /** Returns the origin of an operation that this thread blocks for. What it does after a timeout is clean-up. */
    public static Origin blockedHere() {
        if (CleanUp.isRunningHere()) {
            // Reactor and gRPC raise the deadline's interrupt again after it has woken them, and would fail on it now.
            Thread.interrupted();
        }
        Call call = CallStack.current();
        boolean limited = call != null && call.enforcing() != null;
        return new Origin(call, Thread.currentThread(), CallStack.top(), limited ? CodePosition.here() : null);
    }

    /** Returns whether there is a call, enforced or not. A call that has returned in time does not count. */
    public boolean isTimed() {
        return call != null && !call.hasEndedInTime();
    }

    public @Nullable Deadline deadline() {
        Call limit = limit();
        return limit == null ? null : ApiMembers.newDeadline(limit, null);
    }

    /** Returns the time to the deadline, for a step that is never refused, or null if there is none. */
    public @Nullable Duration untilDeadline() {
        Call limit = limit();
        return limit == null ? null : limit.untilDeadline();
    }

    /** Opens a wait, for an origin that {@link #isTimed}. */
    public ReactiveWait waitFor(String client) {
        return new ReactiveWait(client, Objects.requireNonNull(call), this);
    }

    /**
     * Returns the origin of a later step on a connection that this origin has borrowed. That is the current thread's, with
     * two exceptions where it stays this one: the thread is a driver's, or it is in the call of {@code lender}. A pool
     * runs a borrower's first steps on the thread that gives the connection back, which is the lender.
     */
    public Origin ofLaterStep(Origin lender) {
        Origin here = here();
        boolean own = here.call == null ? here.thread == thread : here.call != lender.call;
        return own ? here : this;
    }

    private @Nullable Call limit() {
        return call != null && isTimed() ? call.enforcing() : null;
    }

    Origin in(Call inner) {
        return inner == call ? this : new Origin(inner, thread, binding, blockedAt);
    }
}

package dev.timerwheel.internal.reactor;

import dev.timerwheel.Wait;
import dev.timerwheel.internal.call.Binding;
import dev.timerwheel.internal.call.Call;
import dev.timerwheel.internal.call.ClientWait;
import dev.timerwheel.internal.call.CodePosition;
import org.jspecify.annotations.Nullable;

/**
 * The twin of {@link Wait} for a client that blocks no thread, with the same rules. Set it up on one thread; then any
 * thread may ask it, and one may close it. It needs no Reactor: {@link WaitSubscriber} ties it to a subscription.
 *
 * <p><b>A deadline ends with a call that returns in time.</b> Nothing stops this wait after that, and a wait that is
 * opened later has no limit. Only a budget that the other side has been told cannot be taken back.
 *
 * <p>There is clean-up only where a thread is thrown the timeout. In a stream every later operation is refused.
 */
public final class ReactiveWait extends ClientWait {

    private final Origin origin;

    ReactiveWait(String client, Call call, Origin origin) {
        super(client, call, origin.binding);
        this.origin = origin;
    }

    /** As {@link Wait#onExpiry}. The stop must not block. */
    public void onExpiry(AutoCloseable stop) {
        addStop(stop);
    }

    /** As {@link Wait#operation}. */
    public void operation(Object identity) {
        identify(identity);
    }

    /** Returns whether the deadline has passed, even if no stop has run yet. */
    public boolean isLate() {
        Call limit = limit();
        return limit != null && limit.expireIfDue();
    }

    /** For a wait that {@link #isLate}: whether that is because its caller has left, and not because time is up. */
    public boolean wasCancelled() {
        Call limit = limit();
        return limit != null && limit.wasCancelled();
    }

    /** Ends the wait, and waits for no stop that is running. */
    public void close() {
        close(false);
    }

    @Override
    protected @Nullable Binding caller() {
        return origin.binding;
    }

    @Override
    protected @Nullable CodePosition callerPosition() {
        return origin.blockedAt;
    }

    @Override
    protected @Nullable Call nextLimit() {
        return null;
    }
}

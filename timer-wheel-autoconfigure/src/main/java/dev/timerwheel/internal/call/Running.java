package dev.timerwheel.internal.call;

import org.jspecify.annotations.Nullable;

/** A call whose work runs on this thread, and which this thread must end. */
public interface Running {

    /**
     * Ends and counts the call.
     *
     * @param failure what the work threw, for the caller to throw if this method returns
     * @throws RuntimeException the timeout, if the deadline has won
     */
    void complete(@Nullable Throwable failure);
}

package dev.timerwheel.internal.call;

import org.jspecify.annotations.Nullable;

/**
 * How a call has ended for its caller.
 *
 * @param timeout what the caller gets if a limit expired. It tells whether that was the call's own: see {@link
 *     CallSite#ownTimeout}.
 */
public record Verdict(@Nullable RuntimeException timeout) {

    /** The caller gets whatever the work came to. */
    static final Verdict AS_IT_ENDED = new Verdict(null);
}

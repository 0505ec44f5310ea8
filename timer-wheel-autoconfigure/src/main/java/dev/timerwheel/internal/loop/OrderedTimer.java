package dev.timerwheel.internal.loop;

import org.jspecify.annotations.Nullable;

/**
 * Internal. A timer that is its own task, and one of a group whose tasks reach their executor in the group's order. A
 * wheel alone cannot give that order, because it rounds deadlines to its slots. So when one of the group fires, the loop
 * first hands over those that come before it. All of a group share one {@link Lane}, so that one thread does this.
 */
public abstract class OrderedTimer extends Timer implements Waiter {

    protected OrderedTimer(Lane lane) {
        super(lane);
    }

    /**
     * Takes the group's first timer out of its order, which may be this one. Called by the loop, and runs no user code.
     *
     * @return null if this timer no longer waits for its turn, or is not due
     */
    protected abstract @Nullable OrderedTimer takeFirst();
}

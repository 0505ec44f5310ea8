package dev.timerwheel.internal.wheel;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import org.jspecify.annotations.Nullable;

/**
 * An entry of a {@link Wheel}. It carries its own list links, so filing it allocates nothing.
 *
 * <p>The deadline word is a tick while the node is filed, and negative otherwise. {@link #postpone} and reading the
 * word are safe from any thread; all else belongs to whoever guards the wheel. The one race, postponing against
 * expiring, is settled by a CAS on that word.
 */
public abstract class Node {

    /** The deadline word of a node that has left the wheel because it was due. */
    public static final long EXPIRED = -1;

    private static final VarHandle DEADLINE;

    static {
        try {
            DEADLINE = MethodHandles.lookup().findVarHandle(Node.class, "deadlineTick", long.class);
        } catch (ReflectiveOperationException e) {
            throw new ExceptionInInitializerError(e);
        }
    }

    private volatile long deadlineTick;

    // All three are null while the node is unfiled, so that it keeps no former neighbour reachable.
    @Nullable
    Node previous;

    @Nullable
    Node next;

    @Nullable
    Bucket bucket;

    protected Node() {}

    /** Returns the tick at which this node is due, or a negative state if it is in no wheel. */
    public final long deadlineTick() {
        return deadlineTick;
    }

    /** Sets the deadline word of a node that is in no wheel. It overrides a racing {@link #postpone}. */
    public final void deadlineTick(long word) {
        DEADLINE.setRelease(this, word);
    }

    /**
     * Moves a filed node's deadline later without touching the wheel, which files it again on reaching the old one.
     *
     * @return false, with nothing changed, if the node is not filed or is due later than {@code tick}
     */
    public final boolean postpone(long tick) {
        while (true) {
            long current = deadlineTick;
            if (current < 0 || current > tick) {
                return false;
            }
            if (current == tick || DEADLINE.compareAndSet(this, current, tick)) {
                return true;
            }
        }
    }

    /** Returns the deadline, having marked the node {@link #EXPIRED} if that is no later than {@code nowTick}. */
    final long expireIfDue(long nowTick) {
        while (true) {
            long current = deadlineTick;
            if (current > nowTick || DEADLINE.compareAndSet(this, current, EXPIRED)) {
                return current;
            }
        }
    }
}

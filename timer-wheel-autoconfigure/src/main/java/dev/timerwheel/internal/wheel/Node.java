package dev.timerwheel.internal.wheel;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import org.jspecify.annotations.Nullable;

/**
 * An entry of a {@link Wheel}. It knows its own place there, so removing it needs no search.
 *
 * <p>Its deadline is a tick while the node is filed, and a negative state otherwise. {@link #postpone} and reading the
 * deadline are safe from any thread; all else belongs to whoever guards the wheel. Postponing races with expiring and
 * with moving, and a CAS settles both.
 */
public abstract class Node {

    /** The state of a node that has left the wheel because it was due. */
    public static final long EXPIRED = -1;

    /** The latest deadline that a node can have: two million years of milliseconds. */
    public static final long MAX_TICK = 1L << 56;

    private static final int INDEX_BITS = Integer.numberOfTrailingZeros(Chunk.CAPACITY);
    private static final long INDEX_MASK = Chunk.CAPACITY - 1;

    private static final VarHandle WORD;

    static {
        try {
            WORD = MethodHandles.lookup().findVarHandle(Node.class, "word", long.class);
        } catch (ReflectiveOperationException e) {
            throw new ExceptionInInitializerError(e);
        }
    }

    /** The deadline, and below it the index in the chunk. A field for the index would make a timer a quarter larger. */
    private volatile long word;

    /** Null while the node is unfiled, so that it keeps no former neighbour reachable. */
    @Nullable
    Chunk chunk;

    protected Node() {}

    /** Returns the tick at which this node is due, or a negative state if it is in no wheel. */
    public final long deadlineTick() {
        return word >> INDEX_BITS;
    }

    /** Sets the negative state of a node that is in no wheel. */
    public final void mark(long state) {
        set(state, 0);
    }

    /**
     * Moves a filed node's deadline later without touching the wheel, which files it again on reaching the old one.
     *
     * @return false, with nothing changed, if the node is not filed or is due later than {@code tick}
     */
    public final boolean postpone(long tick) {
        while (true) {
            long current = word;
            long later = tick << INDEX_BITS | (current & INDEX_MASK);
            if (current < 0 || current > later) {
                return false;
            }
            if (current == later || WORD.compareAndSet(this, current, later)) {
                return true;
            }
        }
    }

    final int index() {
        return (int) (word & INDEX_MASK);
    }

    /** Overrides a racing {@link #postpone}. */
    final void set(long deadlineTick, int index) {
        WORD.setRelease(this, deadlineTick << INDEX_BITS | index);
    }

    /** Changes the index alone, and returns the former one. */
    final int reindex(int index) {
        while (true) {
            long current = word;
            if (WORD.compareAndSet(this, current, (current & ~INDEX_MASK) | index)) {
                return (int) (current & INDEX_MASK);
            }
        }
    }

    /** Returns the deadline, having marked the node {@link #EXPIRED} if that is no later than {@code nowTick}. */
    final long expireIfDue(long nowTick) {
        while (true) {
            long current = word;
            long deadlineTick = current >> INDEX_BITS;
            if (deadlineTick > nowTick || WORD.compareAndSet(this, current, current | EXPIRED << INDEX_BITS)) {
                return deadlineTick;
            }
        }
    }
}

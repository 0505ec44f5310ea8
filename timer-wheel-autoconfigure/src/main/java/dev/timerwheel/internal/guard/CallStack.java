package dev.timerwheel.internal.guard;

import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Each thread's stack of timed calls, as a cell that holds its top and the thread. Only that thread touches the top.
 *
 * <p>The top is a {@link Frame}, or a {@link Scope} that is alone on its thread. Most calls neither nest nor expire, and
 * so never need a frame. The cell is an array, and has no top between calls, so that a pooled thread does not keep this
 * class loader alive.
 */
final class CallStack {

    static final int TOP = 0;

    private static final int THREAD = 1;

    private static final ThreadLocal<@Nullable Object @Nullable []> CELL = new ThreadLocal<>();

    private CallStack() {}

    static @Nullable Object[] cell() {
        @Nullable Object[] cell = CELL.get();
        if (cell == null) {
            cell = new Object[] {null, Thread.currentThread()};
            CELL.set(cell);
        }
        return cell;
    }

    static Thread thread(@Nullable Object[] cell) {
        return (Thread) Objects.requireNonNull(cell[THREAD]);
    }

    /** Returns the deadline that this thread sees. */
    static @Nullable Scope visibleScope() {
        @Nullable Object[] cell = CELL.get();
        return cell == null ? null : visibleScope(cell);
    }

    static @Nullable Scope visibleScope(@Nullable Object[] cell) {
        Object top = cell[TOP];
        return top instanceof Frame frame ? frame.scope : (Scope) top;
    }

    /** Pushes a frame onto this thread's stack, giving the call below one if it has none. */
    static Frame push(@Nullable Scope scope, boolean shields) {
        @Nullable Object[] cell = cell();
        Object top = cell[TOP];
        Frame below = top instanceof Scope alone ? alone.frame() : (Frame) top;
        return new Frame(cell, below, scope).push(shields);
    }
}

package dev.timerwheel.internal.guard;

import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/**
 * Each thread's stack of timed calls, as a cell that holds its top. Only its own thread touches a cell.
 *
 * <p>The top is a {@link Frame}, or a {@link Scope} that is alone on its thread. Most calls neither nest nor expire, and
 * so never need a frame. The cell is of a JDK class and empty between calls, so that a pooled thread does not keep this
 * class loader alive.
 */
final class CallStack {

    private static final ThreadLocal<@Nullable AtomicReference<@Nullable Object>> CELL = new ThreadLocal<>();

    private CallStack() {}

    static AtomicReference<@Nullable Object> cell() {
        AtomicReference<@Nullable Object> cell = CELL.get();
        if (cell == null) {
            cell = new AtomicReference<>();
            CELL.set(cell);
        }
        return cell;
    }

    /** Returns the deadline that this thread sees. */
    static @Nullable Scope visibleScope() {
        AtomicReference<@Nullable Object> cell = CELL.get();
        return cell == null ? null : visibleScope(cell);
    }

    static @Nullable Scope visibleScope(AtomicReference<@Nullable Object> cell) {
        Object top = cell.getPlain();
        return top instanceof Frame frame ? frame.scope : (Scope) top;
    }

    /** Pushes a frame onto this thread's stack, giving the call below one if it has none. */
    static Frame push(@Nullable Scope scope, boolean shields) {
        AtomicReference<@Nullable Object> cell = cell();
        Object top = cell.getPlain();
        Frame below = top instanceof Scope alone ? alone.frame() : (Frame) top;
        return new Frame(cell, Thread.currentThread(), below, scope).push(shields);
    }
}

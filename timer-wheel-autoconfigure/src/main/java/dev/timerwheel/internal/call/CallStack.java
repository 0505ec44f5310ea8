package dev.timerwheel.internal.call;

import java.util.LinkedHashSet;
import java.util.Objects;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Which calls each thread is in. Only that thread touches its cell. The cell is an array, and holds nothing of ours
 * between calls, so that a pooled thread does not keep this class loader alive.
 */
public final class CallStack {

    /** Holds the top {@link Binding}, or a {@link ThinCall} that stands for the only one, or null. */
    static final int TOP = 0;

    private static final int THREAD = 1;
    private static final int SHOWN = 2;
    private static final int TRANSACTION = 3;

    private static final ThreadLocal<@Nullable Object @Nullable []> CELL = new ThreadLocal<>();

    private CallStack() {}

    /** Returns the innermost call that this thread is in, enforced or not, or null if there is none or it is hidden. */
    public static @Nullable Call current() {
        @Nullable Object[] cell = CELL.get();
        return cell == null ? null : current(cell);
    }

    /** Returns this thread's top binding, if it has one. */
    public static @Nullable Binding top() {
        @Nullable Object[] cell = CELL.get();
        return cell == null ? null : top(cell);
    }

    /** Returns every call that this thread is in, hidden ones too. */
    public static Set<Call> all() {
        @Nullable Object[] cell = CELL.get();
        if (cell == null || (cell[TOP] == null && cell[SHOWN] == null)) {
            return Set.of();
        }
        // Every borrow of a connection asks, and nearly always in a single call.
        if (cell[SHOWN] == null
                && top(cell) instanceof BlockingCall only
                && only.below == null
                && only.call().parent() == null) {
            return Set.of(only.call());
        }
        Set<Call> calls = new LinkedHashSet<>();
        addWithParents(current(cell), calls);
        for (Binding binding = top(cell); binding != null; binding = binding.below) {
            addWithParents(binding instanceof BlockingCall running ? running.call() : binding.call, calls);
        }
        return calls;
    }

    /** Returns what {@link #show} has put on this thread. */
    public static @Nullable Shown shown() {
        @Nullable Object[] cell = CELL.get();
        return cell == null ? null : (Shown) cell[SHOWN];
    }

    /** Makes a call visible on a thread that other work shares, and that is therefore never interrupted for it. */
    public static void show(Call call) {
        @Nullable Object[] cell = cell();
        cell[SHOWN] = new Shown(call, top(cell));
    }

    /** Puts back what {@link #shown} returned. */
    public static void restore(@Nullable Shown shown) {
        @Nullable Object[] cell = shown == null ? CELL.get() : cell();
        if (cell != null) {
            cell[SHOWN] = shown;
        }
    }

    /** Returns the innermost transaction that is open on this thread. */
    public static @Nullable Transaction transaction() {
        @Nullable Object[] cell = CELL.get();
        return cell == null ? null : transaction(cell);
    }

    public static void transaction(@Nullable Transaction innermost) {
        cell()[TRANSACTION] = innermost;
    }

    static @Nullable Transaction transaction(@Nullable Object[] cell) {
        return (Transaction) cell[TRANSACTION];
    }

    static @Nullable Call current(@Nullable Object[] cell) {
        Binding top = top(cell);
        if (cell[SHOWN] instanceof Shown shown && shown.over == top && !shown.call.hasEndedInTime()) {
            return shown.call;
        }
        while (top instanceof Visit visit && visit.isOver()) {
            top = top.below;
        }
        return top == null ? null : top.call;
    }

    static @Nullable Object[] cell() {
        @Nullable Object[] cell = CELL.get();
        if (cell == null) {
            cell = new Object[] {null, Thread.currentThread(), null, null};
            CELL.set(cell);
        }
        return cell;
    }

    static boolean isEmpty(@Nullable Object[] cell) {
        return cell[TOP] == null && cell[SHOWN] == null && cell[TRANSACTION] == null;
    }

    /** Builds the call if it is thin. */
    static @Nullable Binding top(@Nullable Object[] cell) {
        Object top = cell[TOP];
        return top instanceof ThinCall thin ? thin.inflate() : (Binding) top;
    }

    static Thread thread(@Nullable Object[] cell) {
        return (Thread) Objects.requireNonNull(cell[THREAD]);
    }

    private static void addWithParents(@Nullable Call innermost, Set<Call> calls) {
        if (innermost != null) {
            calls.addAll(innermost.chain());
        }
    }

    /** Hears of the calls that start on its thread while it is open. */
    public interface Transaction {

        /** Returns what gets the timeout when the thread leaves the call, or null if the call may yet time out. */
        Consumer<@Nullable Throwable> join(Call call);
    }

    /**
     * A call that is only visible, and only until it has ended in time: what goes on after that is not its work.
     *
     * @param over the thread's top binding at the time. A binding that is made later comes first while it lasts.
     */
    public record Shown(Call call, @Nullable Binding over) {}
}

package dev.timerwheel.internal.call;

import java.util.Objects;
import java.util.concurrent.RejectedExecutionException;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A call whose work runs on one thread, from its start to {@link #complete}. For use by that thread alone. */
public final class BlockingCall extends Binding implements Running {

    private final Call own;

    /** Whether the body has returned in time, and has left a commit to do that the limit still covers. */
    private boolean committing;

    private @Nullable Throwable bodyFailure;
    private @Nullable Consumer<@Nullable Throwable> joined;

    BlockingCall(@Nullable Object[] cell, @Nullable Binding below, Call call) {
        super(cell, below, call);
        this.own = call;
        call.binding = this;
    }

    /** Binds a new call to this thread and arms it. */
    static BlockingCall start(@Nullable Object[] cell, Call call, long nowNanos) {
        CallSite.refuseIfSpent(call, nowNanos);
        BlockingCall running = new BlockingCall(cell, CallStack.top(cell), call);
        try {
            CallStack.Transaction around = CallStack.transaction(cell);
            running.joined = around == null ? null : around.join(call);
            running.bind(running.takesOver());
            call.site.arm(call, nowNanos);
        } catch (RuntimeException | Error e) {
            // Without a call, since the stack may have overflowed: a pooled thread would stay in this call for good.
            if (running.below == null) {
                running.closed = true;
                cell[CallStack.TOP] = null;
            }
            running.unbind();
            throw e;
        }
        return running;
    }

    /**
     * Starts an uncounted call on this thread that has another's deadline, and is interrupted when that one would be.
     * It starts even if the deadline has passed or the wheel is full.
     */
    public static BlockingCall join(Call other) {
        @Nullable Object[] cell = CallStack.cell();
        CallSite site = other.site.uncounted();
        long nowNanos = site.route.nowNanos();
        // The original, so that a task which hands itself on builds no chain.
        Call call = new Call(site, null, true, false, nowNanos, other.original(), true);
        BlockingCall running = new BlockingCall(cell, CallStack.top(cell), call);
        try {
            running.bind(running.takesOver());
            site.arm(call, nowNanos);
        } catch (RejectedExecutionException ignored) {
            // The work still sees its deadline, and its hooks run with those of the other call.
        } catch (Error e) {
            running.unbind();
            throw e;
        }
        if (call.expireIfDue() && call.interruptNanos() <= nowNanos && site.guard.engine.isRunning()) {
            call.expiry().interruptHere();
        }
        return running;
    }

    /** Returns the innermost blocking call on this thread. */
    public static BlockingCall innermost() {
        Binding binding = CallStack.top(CallStack.cell());
        while (!(Objects.requireNonNull(binding) instanceof BlockingCall running)) {
            binding = binding.below;
        }
        return running;
    }

    public Call call() {
        return own;
    }

    /**
     * Decides between the body and the deadline inside the method's transaction, so that a timeout rolls back.
     *
     * @param failure what the body threw
     * @param limitsCommit whether the deadline goes on to cover all that precedes the database's COMMIT. If not, the
     *     thread sees no deadline from here on.
     * @throws RuntimeException the timeout, if the deadline has won
     */
    public void settle(@Nullable Throwable failure, boolean limitsCommit) {
        if (!own.isEnforced()) {
            return;
        }
        boolean won = own.settle(!limitsCommit);
        committing = won && limitsCommit;
        bodyFailure = failure;
        if (!limitsCommit) {
            hide();
        } else if (!won || failure != null) {
            mute();
        }
        if (!won) {
            throw own.timeout(failure);
        }
    }

    /** From here on the thread sees no deadline, and is interrupted by none. */
    public void hide() {
        call = null;
        mute();
    }

    @Override
    public void complete(@Nullable Throwable failure) {
        int before = CallState.LATE;
        try {
            before = own.close(CallState.FINISHED | CallState.RELEASED);
        } finally {
            if (below == null
                    && cell[CallStack.TOP] == this
                    && cleanUp == null
                    && !CallState.has(before, CallState.LATE)) {
                // No interrupt has come or can come, and there is no call below to give one back to.
                closed = true;
                cell[CallStack.TOP] = null;
            } else {
                unbind();
            }
        }
        own.letGo(true);
        RuntimeException timeout = own.judge(before, outcomeOf(failure), failure);
        if (timeout != null) {
            leaveTransaction(timeout);
            throw timeout;
        }
    }

    /** Tells the caller's transaction that this thread has done its part of a call which has not ended in time. */
    public void leaveTransaction(@Nullable Throwable timeout) {
        if (joined != null) {
            joined.accept(timeout);
        }
    }

    /** Ends a call that has {@linkplain #join joined} another, which gives the verdict. */
    public void leave() {
        unbind();
        own.release(true);
    }

    static Outcome outcomeInTime(@Nullable Throwable failure) {
        return failure == null ? Outcome.SUCCESS : Outcome.ERROR;
    }

    /** A commit that fails after the deadline was stopped by it. One that succeeds stands, however late. */
    private Outcome outcomeOf(@Nullable Throwable failure) {
        boolean stopped = failure != null && committing && failure != bodyFailure && own.remainingNanos() == 0;
        return stopped ? Outcome.TIMEOUT : outcomeInTime(failure);
    }

    /** A call that has inherited the interrupt of the one below delivers it, and a cooperative one holds it. */
    private boolean takesOver() {
        return below != null && own.isEnforced() && (own.interruptNanos() == Call.NEVER || below.call == own.parent());
    }
}

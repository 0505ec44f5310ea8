package dev.timerwheel.internal.call;

import dev.timerwheel.TransactionOutcome;
import dev.timerwheel.WheelTimeoutException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/**
 * One timed call of any shape: a deadline, the call around it, and what is to happen when it expires. Thread-safe.
 *
 * <p>A shape of work needs three verbs. A {@link CallSite} <em>starts</em> the call. The work may {@link #settle} it, to
 * commit in peace. When the work is over it {@linkplain #complete completes} the call, which counts it. {@link CallState}
 * decides between those steps and the deadline. A caller that waits on another thread gets the timeout without waiting
 * for the work, through {@link #answerTo}, and may {@link #cancel}.
 *
 * <p>A call whose policy is not enforced takes the same steps, but its deadline never wins and nobody sees it.
 */
public final class Call extends NestedLimit {

    private volatile boolean timeoutInside;

    /** Null if the call needs none, or has none yet. */
    volatile @Nullable Alarm alarm;

    /** Ties it to the thread of its work. Null for a future or a stream, and until an abandoned call's body begins. */
    volatile @Nullable Binding binding;

    /** What the API hands out for this call, kept since clients ask for it on every row. Racing threads make equal ones. */
    public @Nullable Object cachedDeadline;

    /** Whether it may be cancelled, so that the calls inside it must make themselves known. Set before its work begins. */
    boolean cancellable;

    /** How much of its limit had gone before it began. Set before its work begins. */
    long waitedNanos;

    // Both are made on demand, under this object's monitor, since most calls just return.
    private volatile @Nullable Expiry expiry;
    private volatile @Nullable Ledger ledger;

    Call(
            CallSite site,
            @Nullable Duration limit,
            boolean enforced,
            boolean interrupts,
            long startNanos,
            @Nullable Call parent,
            boolean inheritsInterrupt) {
        super(site, limit, enforced, interrupts, startNanos, parent, inheritsInterrupt);
    }

    /** Returns how long it queued before it began, which for a request is the wait for a server thread. */
    public Duration queued() {
        return Duration.ofNanos(waitedNanos);
    }

    /** Returns this call and those around it. */
    public List<Call> chain() {
        List<Call> chain = new ArrayList<>();
        for (Call call = this; call != null; call = call.parent) {
            chain.add(call);
        }
        return chain;
    }

    /** Returns the call whose deadline the work sees: this one, or else the nearest enforced one around it. */
    public @Nullable Call enforcing() {
        return enforced && !isLifted() ? this : parent == null ? null : parent.enforcing();
    }

    /** Returns the time left to the deadline, and never less than zero. */
    public long remainingNanos() {
        // A stream's transaction finds the deadline in its context, from which nothing can hide it.
        if (isSealed() && !occupiesThread()) {
            return NEVER;
        }
        return isLate() ? 0 : Math.max(0, deadlineNanos() - nowNanos());
    }

    /** Returns the call whose limit ends this one: the outermost that is out of time, or else the tightest. */
    public Call limiter() {
        Call around = parent == null || !enforced ? null : parent.enforcing();
        if (around == null) {
            return this;
        }
        Call outer = around.limiter();
        return outer.ownRemainingNanos() <= ownRemainingNanos() ? outer : this;
    }

    public boolean hasSettled() {
        return is(WORK_WON);
    }

    public boolean isFinished() {
        return is(FINISHED);
    }

    /** Returns the thread that runs the work now, if the call is bound to one. */
    public @Nullable Thread thread() {
        Binding running = binding;
        return running == null ? null : running.thread();
    }

    /** Returns where the call's time went, and what became of its transactions. */
    public Ledger ledger() {
        Ledger known = ledger;
        return known != null ? known : createLedger();
    }

    /** Reads the clock, and expires the call if it is out of time, without waiting for its alarm. Returns whether it is. */
    public boolean expireIfDue() {
        boolean due = remainingNanos() == 0;
        if (due) {
            expire();
        }
        return due;
    }

    /** Expires a stream that has been silent for its idle limit. */
    public void expireIdle(Duration idleLimit, Duration gap) {
        if (!is(WORK_WON | DEADLINE_WON)) {
            expiry().idle = new Expiry.Idle(idleLimit, gap);
            expire();
        }
    }

    /** Closes {@code abort} when this call or one around it expires; at once, on this thread, if one already has. */
    public Hook onExpiry(AutoCloseable abort) {
        Hook hook = new Hook(this, abort);
        if (!expireIfDue()) {
            for (Call call = this; call != null; call = call.parent) {
                call.expiry().add(hook);
            }
        }
        // An expiry or an end that came before the hook was listed has missed it.
        if (isSealed() || (is(RELEASED) && !isLate())) {
            hook.close();
        } else if (isLate()) {
            hook.runHere();
        }
        return hook;
    }

    /**
     * Has a timeout sent to a caller that waits apart from the work. Call it before {@link #complete}.
     *
     * @param context in which a timeout is counted, so that it reaches the caller's observation
     */
    public void answerTo(@Nullable Executor context, Caller caller) {
        Answer answer = new Answer(this, caller);
        expiry().answer = answer;
        expiry().listen(context, answer);
    }

    /** Fails the call for its {@link Caller}, since a timer that it needs will never ring. */
    public void lostTimer(Throwable cause) {
        expiry().dropped(cause);
    }

    /** If the call completes in time, its limit is to end for the calls inside it too, such as a streamed response's. */
    public void liftOnCompletion() {
        mark(LIFTED);
    }

    /**
     * The work is over. Counts the call, and lets go of its alarm and hooks without waiting for them. Idempotent.
     *
     * @param failure what the work threw, for the timeout's cause
     * @return whether to hand on what the work came to. If not, the call has ended otherwise: see {@link #hasTimedOut}.
     */
    public boolean complete(Outcome outcome, @Nullable Throwable failure) {
        Expiry state = expiry;
        Answer answer = state == null ? null : state.answer;
        int before = close(FINISHED | RELEASED);
        letGo(false);
        if (answer != null && enforced && (before & (DEADLINE_WON | FINISHED)) == DEADLINE_WON) {
            answer.sendTimeout(failure);
            return false;
        }
        return !has(before, FINISHED) && judge(before, outcome, failure) == null;
    }

    /**
     * The caller waits no longer. Counts the call with this outcome, and stops its work and the calls inside it as the
     * deadline would. That is no timeout in any count or log. The work still has to {@link #complete}.
     */
    public void cancel(Outcome outcome) {
        if (!is(CANCELLED)) {
            cancelledNanos = nowNanos();
        }
        int before = enforced ? cancelStep() : workStep(FINISHED);
        if (!has(before, FINISHED)) {
            site.countInTime(this, outcome, null);
        }
        if (enforced && !has(before, LATE | RELEASED)) {
            expiry().deliver();
            expiry().nested().forEach(Call::expire);
        }
    }

    /** Returns whether it was a cancellation, and no limit, that has stopped the work. */
    public boolean wasCancelled() {
        return limiter().is(CANCELLED);
    }

    /** Delivers an expiry that is on its way, and returns whether the deadline has won. */
    public boolean hasTimedOut() {
        catchUp(hasRung());
        return enforced && is(DEADLINE_WON);
    }

    /**
     * Claims the win for the work ahead of {@link #complete}, so that its transaction may commit.
     *
     * @param seal whether to suspend the deadline until the call is released. Its hooks end here then.
     * @return false if the deadline has won
     */
    public boolean settle(boolean seal) {
        catchUp(hasRung());
        boolean won = !enforced || !has(workStep(seal ? SEALED : 0), DEADLINE_WON);
        Expiry state = expiry;
        if (won && seal && state != null) {
            state.closeHooks(false, occupiesThread());
        }
        return won;
    }

    /** The first half of {@link #complete}, for a caller that leaves while the work goes on. Returns as {@link #judge}. */
    @Nullable
    RuntimeException finish(Outcome outcome, @Nullable Throwable failure) {
        catchUp(hasRung());
        return judge(workStep(FINISHED), outcome, failure);
    }

    /**
     * The second half of {@link #complete}: lets go of the alarm and the hooks. Idempotent.
     *
     * @param awaitHooks whether to wait for hooks that are running, which an event loop must not
     */
    void release(boolean awaitHooks) {
        close(RELEASED);
        letGo(awaitHooks);
    }

    /** Returns whether a call inside this one has timed out, whatever became of its exception. */
    public boolean hadTimeoutInside() {
        return timeoutInside;
    }

    /** Returns the exception for a call that is out of time. One for the same limit is passed on, not wrapped. */
    public WheelTimeoutException timeout(@Nullable Throwable cause) {
        Call limiter = limiter();
        Provenance known = ApiMembers.provenanceOf(cause);
        Provenance provenance = known != null && known.limiter == limiter ? known : new Provenance(limiter);
        provenance.stamp(this);
        if (provenance == known) {
            return (WheelTimeoutException) Objects.requireNonNull(cause);
        }
        Expiry.Idle idle = limiter.idle();
        Duration elapsed = idle != null ? idle.gap() : limiter.elapsed();
        return ApiMembers.withProvenance(
                new WheelTimeoutException(limiter.name(), limiter.exceededLimit(), elapsed, cause), provenance);
    }

    /** For a {@link #limiter}, returns which of its limits has passed: the idle one, or else the whole call's. */
    public Duration exceededLimit() {
        Expiry.Idle idle = idle();
        return idle != null ? idle.limit() : Objects.requireNonNullElse(limit, Duration.ZERO);
    }

    /** Stops the alarm and takes the last steps. Follow it with {@link #letGo}. Returns the state before. */
    int close(int steps) {
        Alarm known = alarm;
        catchUp(known != null && known.stop());
        int before = workStep(steps);
        Alarm latecomer = alarm;
        if (latecomer != null && latecomer != known) {
            latecomer.stop();
        }
        return before;
    }

    /** Makes this call known to those around it that may be cancelled, since its alarm would not tell it of that. */
    void enlist() {
        for (Call around = enforced ? parent : null; around != null; around = around.parent) {
            if (around.cancellable) {
                around.expiry().addNested(this);
                catchUp(false);
            }
        }
    }

    void letGo(boolean awaitHooks) {
        for (Call around = parent; around != null; around = around.parent) {
            if (around.cancellable) {
                around.expiry().removeNested(this);
            }
        }
        Expiry state = is(LATE) ? expiry() : expiry;
        if (state != null) {
            state.released(awaitHooks);
        }
    }

    /** Counts the call, unless it was finished in the state before. Returns the timeout if the deadline has won. */
    @Nullable
    RuntimeException judge(int before, Outcome outcome, @Nullable Throwable failure) {
        if (has(before, FINISHED)) {
            return hasTimedOut() ? timeout(failure) : null;
        }
        boolean givenUp = outcome == Outcome.CANCELLED && failure == null;
        if (enforced && !givenUp && (has(before, DEADLINE_WON) || outcome == Outcome.TIMEOUT)) {
            RuntimeException timeout = lose(failure);
            countLoss();
            return timeout;
        }
        if (!enforced && has(before, LATE)) {
            site.disown(failure);
            site.countLate(this, outcome, expiry().context());
        } else {
            site.countInTime(this, outcome, failure);
        }
        return null;
    }

    /** Returns the exception for a call that is refused for overload, and so never starts. */
    RuntimeException refusal() {
        if (parent != null && parent.isLate()) {
            return parent.timeout(null);
        }
        chain().forEach(call -> call.timeoutInside = true);
        return ApiMembers.withProvenance(
                new WheelTimeoutException(name(), Objects.requireNonNull(limit), queued(), null),
                Provenance.ofRefusal(this));
    }

    /** Returns the timeout with which the call ends. Follow it with {@link #countLoss}. */
    RuntimeException lose(@Nullable Throwable cause) {
        for (Call around = wasCancelled() ? null : parent; around != null; around = around.parent) {
            around.timeoutInside = true;
        }
        return timeout(cause);
    }

    void countLoss() {
        if (wasCancelled()) {
            site.countInTime(this, Outcome.CANCELLED, null);
        } else {
            site.countLate(this, Outcome.TIMEOUT, expiry().context());
        }
    }

    /** The deadline has passed. */
    void expire() {
        // Those around it first: whatever this call's expiry sets off must find them expired too.
        Call around = parent == null || !enforced ? null : parent.enforcing();
        if (around != null && !is(LATE)) {
            around.expireIfDue();
        }
        if (outerLimitWasLifted()) {
            return;
        }
        Alarm overtaken = is(LATE) ? null : alarm;
        if (overtaken != null) {
            overtaken.markRung();
        }
        if (!has(deadlineStep(), LATE | RELEASED)) {
            expiry().deliver();
        } else if (overtaken != null && is(LATE)) {
            // What was marked above may have been the ring for the interrupt.
            expiry().interruptIfDue();
        }
    }

    /** Puts a call that began on no thread on this one, which its expiry then interrupts. */
    Binding bindHere() {
        @Nullable Object[] cell = CallStack.cell();
        Binding worker = new Binding(cell, CallStack.top(cell), this);
        binding = worker;
        worker.bind(false);
        return worker;
    }

    /** Returns the call that this one only takes to another thread, or else this one. */
    Call original() {
        return parent != null && isCopy() ? parent : this;
    }

    /** Returns whether this is what the forks of a {@link Scope} run in. */
    boolean isScope() {
        return hasNoLimitOrCount() && cancellable;
    }

    /** Returns whether {@link BlockingCall#join} has made it. */
    private boolean isCopy() {
        return hasNoLimitOrCount() && !cancellable;
    }

    private boolean hasNoLimitOrCount() {
        return enforced && limit == null && site.stats == null;
    }

    private boolean occupiesThread() {
        return binding != null;
    }

    /** Returns whether there is time left after all: the alarm was set for an outer limit that has been lifted. */
    private boolean outerLimitWasLifted() {
        return enforced && parent != null && idle() == null && !isLate() && deadlineNanos() > nowNanos();
    }

    TransactionOutcome transactions() {
        Ledger known = ledger;
        return known == null ? TransactionOutcome.NONE : known.transactions();
    }

    public boolean mayHaveTakenEffect() {
        Ledger known = ledger;
        return known != null && known.mayHaveTakenEffect();
    }

    /** Notes, in this call and those around it, that something has taken effect or still may. */
    public void noteEffect() {
        chain().forEach(call -> call.ledger().noteEffect());
    }

    void forget(Hook hook) {
        for (Call call = this; call != null; call = call.parent) {
            Expiry state = call.expiry;
            if (state != null) {
                state.remove(hook);
            }
        }
    }

    Expiry expiry() {
        Expiry known = expiry;
        return known != null ? known : createExpiry();
    }

    /** An alarm that has rung, or an outer expiry, counts even if it has not reached this call yet. */
    private void catchUp(boolean rung) {
        if (rung || (enforced && parent != null && parent.isLate())) {
            expire();
        }
    }

    private boolean hasRung() {
        Alarm known = alarm;
        return known != null && known.hasRung();
    }

    private Expiry.@Nullable Idle idle() {
        Expiry state = expiry;
        return state == null ? null : state.idle;
    }

    private long ownRemainingNanos() {
        if (idle() != null) {
            return 0;
        }
        long limitNanos = limitNanos();
        return limitNanos == NEVER ? NEVER : Math.max(0, limitNanos - nowNanos());
    }

    private synchronized Expiry createExpiry() {
        Expiry known = expiry;
        if (known == null) {
            known = new Expiry(this);
            expiry = known;
        }
        return known;
    }

    private synchronized Ledger createLedger() {
        Ledger known = ledger;
        if (known == null) {
            known = new Ledger(this);
            ledger = known;
        }
        return known;
    }

    /** Waits for work that goes on elsewhere. Both methods run on pool threads, side by side, and may block. */
    public interface Caller {

        /** Cancels the work, which is no longer waited for. */
        default void stopWork() {}

        /** Returns whether the work may still take effect, in spite of {@link #stopWork}. It must not block. */
        default boolean workGoesOn() {
            return false;
        }

        /** The call has ended in its timeout, or because the wheel has closed. It has been counted. */
        void fail(Throwable failure);
    }
}

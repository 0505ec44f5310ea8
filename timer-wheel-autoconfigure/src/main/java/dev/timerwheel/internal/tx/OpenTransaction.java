package dev.timerwheel.internal.tx;

import dev.timerwheel.Deadline;
import dev.timerwheel.TransactionOutcome;
import dev.timerwheel.Wait;
import dev.timerwheel.internal.call.ApiMembers;
import dev.timerwheel.internal.call.BlockingWait;
import dev.timerwheel.internal.call.Call;
import dev.timerwheel.internal.call.CallStack;
import dev.timerwheel.internal.call.CleanUp;
import dev.timerwheel.internal.call.Ledger;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * One transaction, of a connection or of Spring, and whether it may still commit. It needs no Spring. Thread-safe.
 *
 * <p>A timed call that starts inside a transaction only <em>joins</em> it, and cannot roll it back. If such a call writes
 * and then times out, part of its work is missing, so the transaction is <em>doomed</em>: its commit fails, and the call's
 * fallback is skipped.
 *
 * <p>The methods without a deadline are for a transaction of this thread, and the others for a reactive one.
 */
public final class OpenTransaction {

    /** The calls in which the transaction began. */
    final Collection<Call> owners;

    /** The innermost of them, unless the transaction began in detached work. */
    private final @Nullable Call beganIn;

    private final boolean beganInCleanUp;

    // Guarded by this object's monitor. A set of writers is replaced and never changed, so it can be shared.
    private Set<Call> writers = Set.of();
    private Map<Object, Set<Call>> savepoints = Map.of();

    OpenTransaction(Collection<Call> owners) {
        this(owners, CallStack.current());
    }

    private OpenTransaction(Collection<Call> owners, @Nullable Call beganIn) {
        this.owners = owners;
        this.beganIn = beganIn;
        this.beganInCleanUp = !owners.isEmpty() && CleanUp.isRunningHere();
    }

    /** Begins a connection's transaction. Spring's may have begun earlier, and have got its connection only now. */
    public static OpenTransaction begin() {
        OpenTransaction spring = ofSpring();
        return spring == null
                ? new OpenTransaction(CallStack.all())
                : new OpenTransaction(spring.owners, spring.beganIn);
    }

    public static OpenTransaction begin(@Nullable Deadline deadline) {
        return new OpenTransaction(callsOf(deadline));
    }

    /** Returns whether this thread may be doing a timed stream's work inside its transaction, though it is in no call. */
    public static boolean mayServeStream() {
        return !streams().isEmpty();
    }

    /** Returns this, or a new one if Spring has begun a transaction since: it need not tell a connection that it keeps. */
    public OpenTransaction atFirstStatement() {
        return ofSpring() == null ? this : begin();
    }

    /** Returns whether this limit stands inside the transaction, which therefore has to outlive its timeout. */
    public boolean isJoinedBy(@Nullable Deadline deadline) {
        return deadline != null && !owners.contains(ApiMembers.callOf(deadline));
    }

    /** Notes a write, or a failure that leaves the transaction unusable. */
    public void noteWrite() {
        noteWrite(CallStack.all());
        noteWrite(streams());
    }

    public void noteWrite(@Nullable Deadline deadline) {
        noteWrite(callsOf(deadline));
    }

    public synchronized void savepoint(Object savepoint) {
        if (!writers.isEmpty() || !savepoints.isEmpty()) {
            savepoints = savepoints.isEmpty() ? new HashMap<>() : savepoints;
            savepoints.put(savepoint, writers);
        }
    }

    /** Forgets what was written after the savepoint. */
    public synchronized void savepointRollback(Object savepoint) {
        writers = savepoints.getOrDefault(savepoint, Set.of());
    }

    /** Throws the timeout that has doomed the transaction, if one has. */
    public void checkWriters() {
        Call doomedBy = doomedBy();
        if (doomedBy != null) {
            throw doomedBy.timeout(null);
        }
    }

    /** Throws the timeout if this thread's deadline has passed, unless the transaction is part of the clean-up. */
    public void checkDeadline() {
        if (!beganInCleanUp || !CleanUp.isRunningHere()) {
            Deadline.current().ifPresent(Deadline::check);
        }
    }

    /** Ends the transaction, whose {@code COMMIT} this thread is about to send. */
    public void noteCommitSent(boolean written) {
        end(true);
        if (written) {
            CallStack.all().forEach(Call::noteEffect);
        }
        if (CallStack.transaction() instanceof WatchedTransaction spring) {
            spring.noteCommitSent();
        }
    }

    /** Opens a wait for a step that ends the transaction. Spring's completion callbacks do not hide the deadline from it. */
    public Wait waitFor(String client) {
        Call current = CallStack.current();
        return BlockingWait.open(client, current != null ? current : beganIn);
    }

    /** Notes that this thread has left a commit that had no answer yet. */
    public static void noteInDoubt() {
        Ledger.noteOutcome(CallStack.all(), TransactionOutcome.UNKNOWN);
    }

    /** Ends the transaction. A future or a stream that has written in it may still be running. */
    public void end(boolean mayHaveCommitted) {
        Set<Call> former;
        synchronized (this) {
            former = writers;
            writers = Set.of();
            savepoints = Map.of();
        }
        if (mayHaveCommitted) {
            former.forEach(call -> call.ledger().noteEffect());
        }
    }

    synchronized void noteWrite(Collection<Call> calls) {
        for (Call call : calls) {
            if (call.isEnforced() && !owners.contains(call) && !writers.contains(call)) {
                Set<Call> next = new HashSet<>(writers);
                // A batch may make a million timed calls in one transaction.
                next.removeIf(writer -> writer.isFinished() && writer.hasSettled());
                next.add(call);
                writers = next;
                call.ledger().noteJoined(() -> writers().contains(call));
            }
        }
    }

    /**
     * Returns a writer that has timed out. A call that this thread is still in is left to {@link #checkDeadline}. A
     * cancelled call dooms nothing, since its caller chose to stop it.
     */
    @Nullable
    Call doomedBy() {
        for (Call call : writers()) {
            if (call.hasTimedOut() && !call.wasCancelled() && !CallStack.all().contains(call)) {
                return call;
            }
        }
        return null;
    }

    private synchronized Set<Call> writers() {
        return writers;
    }

    private static List<Call> streams() {
        return CallStack.transaction() instanceof WatchedTransaction spring ? spring.streams() : List.of();
    }

    private static @Nullable OpenTransaction ofSpring() {
        return CallStack.transaction() instanceof WatchedTransaction spring && spring.isActive() ? spring.state : null;
    }

    private static List<Call> callsOf(@Nullable Deadline deadline) {
        return deadline == null ? List.of() : ApiMembers.callOf(deadline).chain();
    }
}

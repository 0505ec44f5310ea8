package dev.timerwheel.internal.call;

import dev.timerwheel.TransactionOutcome;
import java.io.Serializable;
import org.jspecify.annotations.Nullable;

/** What a timeout knows of its call. It is brought up to date by each call that the timeout ends. Thread-safe. */
public final class Provenance implements Serializable {

    private static final long serialVersionUID = 1L;

    /** The call whose limit expired. */
    final transient Call limiter;

    /** The site whose fallback may answer: that of the limiter, once the timeout has ended the limiter itself. */
    transient volatile @Nullable CallSite answerable;

    private final boolean cancelled;
    private final boolean refused;

    private volatile TransactionOutcome transactions = TransactionOutcome.NONE;

    private volatile boolean effect;

    Provenance(Call limiter) {
        this(limiter, false);
    }

    private Provenance(Call limiter, boolean refused) {
        this.refused = refused;
        this.limiter = limiter;
        this.cancelled = limiter.is(CallState.CANCELLED);
    }

    static Provenance ofRefusal(Call refused) {
        Provenance provenance = new Provenance(refused, true);
        provenance.answerable = refused.site;
        return provenance;
    }

    public boolean wasRefused() {
        return refused;
    }

    /** Returns whether the work was stopped ahead of its limit, because nobody waited for it any more. */
    public boolean wasCancelled() {
        return cancelled;
    }

    public TransactionOutcome transactions() {
        return transactions;
    }

    public boolean mayHaveTakenEffect() {
        return effect;
    }

    /** Returns whether the caller's transaction holds part of the call's work, and so can only roll back. */
    public boolean hasDoomedTransaction() {
        return limiter != null && limiter.ledger().hasWrittenInJoined();
    }

    void stamp(Call ended) {
        transactions = ended.transactions();
        effect = ended.mayHaveTakenEffect();
        if (ended == limiter && ended.isFinished() && !cancelled) {
            answerable = ended.site;
        }
    }
}

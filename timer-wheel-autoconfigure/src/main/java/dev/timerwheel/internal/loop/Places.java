package dev.timerwheel.internal.loop;

import java.util.concurrent.atomic.AtomicReferenceArray;
import org.jspecify.annotations.Nullable;

/**
 * The places on all the {@link Doorstep}s of an engine. They lie in one table, by thread id, so that a call finds its
 * place without first finding its context: the chain of loads would be a fifth of its cost. Thread-safe.
 */
public final class Places extends AtomicReferenceArray<@Nullable Guest> {

    static final int COUNT = 256;

    private static final long serialVersionUID = 1;

    Places() {
        super(COUNT);
    }

    /** Returns the guest in this thread's place, which may be another thread's. */
    public @Nullable Guest occupant() {
        return get(own());
    }

    static int own() {
        return Affinity.classOf(Thread.currentThread(), COUNT);
    }
}

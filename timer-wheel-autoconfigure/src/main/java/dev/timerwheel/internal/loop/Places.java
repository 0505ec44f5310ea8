package dev.timerwheel.internal.loop;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import org.jspecify.annotations.Nullable;

/**
 * The places on all the {@link Doorstep}s of an engine. They lie in one table, by thread id, so that a call finds its
 * place without first finding its context: that chain of loads would be a fifth of its cost. Thread-safe.
 */
public final class Places {

    static final int COUNT = 256;

    private static final VarHandle PLACE = MethodHandles.arrayElementVarHandle(Guest[].class);

    private final @Nullable Guest[] guests = new Guest[COUNT];

    Places() {}

    /** Returns the guest in this thread's place. It may be another thread's, and may have been dismissed. */
    public @Nullable Guest occupant() {
        return (Guest) PLACE.getAcquire(guests, own());
    }

    /** Puts a guest into this thread's place, if that still has this occupant. */
    boolean replace(@Nullable Guest occupant, Guest guest) {
        return PLACE.compareAndSet(guests, own(), occupant, guest);
    }

    @Nullable
    Guest empty(int place) {
        return (Guest) PLACE.getAndSet(guests, place, (Guest) null);
    }

    static int own() {
        return Affinity.classOf(Thread.currentThread(), COUNT);
    }
}

package dev.timerwheel.internal.loop;

import java.util.BitSet;
import org.jspecify.annotations.Nullable;

/**
 * Where a context's timed calls wait before they get a timer. Most are over within microseconds, and then cost neither
 * the context's lock nor a place in the wheel. Thread-safe.
 *
 * <p>A thread keeps a {@link Guest} in its place from one call to the next, until another thread takes the place
 * between two calls. The loop sweeps by the earliest deadline of any call that has come since the last sweep, so a stream
 * of like calls asks only once. A sweep empties every place, gives the calls that still run their timers, and counts the
 * others as timers that were armed and cancelled. Whoever reads the context's counts sweeps first, so from outside every
 * call has always had its timer.
 */
final class Doorstep {

    private final WheelContext context;
    private final Places places;

    /** The places that may hold a guest of this context. Guarded by this object's monitor. */
    private final BitSet taken = new BitSet(Places.COUNT);

    /** Outlasts a sweep that runs out of memory, for the next one. Guarded by this object's monitor. */
    private @Nullable Guest unarmed;

    Doorstep(WheelContext context, Places places) {
        this.context = context;
        this.places = places;
    }

    /** Puts a new guest into this thread's place, in its first call. Returns false if the place is not to be had. */
    boolean admit(Guest guest, @Nullable Guest occupant) {
        if (occupant == null) {
            return admitToEmptyPlace(guest);
        }
        if (occupant.context != context || !occupant.dismissBetweenCalls()) {
            return false;
        }
        guest.beginAfter(occupant.callsEnded());
        return places.replace(occupant, guest);
    }

    /** Under a monitor, so that a reader of the counts waits for a sweep that is under way. */
    synchronized void sweep() {
        armIfInCall();
        for (int place = taken.nextSetBit(0); place >= 0; place = taken.nextSetBit(place + 1)) {
            Guest guest = places.empty(place);
            taken.clear(place);
            if (guest != null) {
                guest.dismiss();
                guest.context.countCancelled(guest.callsEnded());
                unarmed = guest;
                armIfInCall();
            }
        }
    }

    private void armIfInCall() {
        if (unarmed != null && unarmed.isInCall()) {
            unarmed.arm();
        }
        unarmed = null;
    }

    private synchronized boolean admitToEmptyPlace(Guest guest) {
        guest.beginAfter(0);
        taken.set(Places.own());
        return places.replace(null, guest);
    }
}

package dev.timerwheel.internal.loop;

import java.util.concurrent.atomic.AtomicReferenceArray;
import org.jspecify.annotations.Nullable;

/**
 * Where a context's timed calls wait before they get a timer. Most are over within microseconds, and then cost neither
 * the context's lock nor a place in the wheel. Thread-safe.
 *
 * <p>A call takes the place of its thread with one CAS, if that place is empty or holds a call that is over. It does
 * nothing here when it ends. The loop sweeps by the earliest deadline of any call that has come since the last sweep,
 * so a stream of like calls asks only once. A sweep empties every place, gives the calls that still run their timers,
 * and counts the others as timers that were armed and cancelled. Whoever reads the context's counts sweeps first, so
 * from outside every call has always had its timer.
 */
public final class Doorstep {

    /** A call with less time than this gets its timer at once. Sweeps for such limits would keep the loop busy. */
    static final long LEAST_DELAY_NANOS = 50 * Nanos.PER_TICK;

    private static final int PLACES = 32;

    /** Keeps each place on a cache line of its own. */
    private static final int STRIDE = 16;

    private final WheelContext context;
    private final AtomicReferenceArray<@Nullable Guest> places = new AtomicReferenceArray<>(PLACES * STRIDE);

    /** The lane of the guests' timers. An engine's timed calls all have the same one in a context. */
    private volatile @Nullable Lane lane;

    Doorstep(WheelContext context) {
        this.context = context;
    }

    /** Returns false if the call must get its timer now. */
    boolean admit(Guest guest, Lane guestsLane, long deadlineNanos) {
        int index = Affinity.classOf(Thread.currentThread(), PLACES) * STRIDE;
        Guest before = places.get(index);
        if ((before != null && !before.isOver()) || !context.surelyHasRoom()) {
            return false;
        }
        guest.predecessors(before == null ? 0 : before.predecessors() + 1);
        if (!places.compareAndSet(index, before, guest)) {
            return false;
        }
        // Read after the CAS, so that a sweep which this call relies on has not begun, and will find it.
        if (before != null && context.sweepsBy(deadlineNanos)) {
            return true;
        }
        lane = guestsLane;
        if (!context.askForSweep(Nanos.floorTick(deadlineNanos))) {
            // No loop will come, as when the wheel is stopped.
            sweep();
        }
        return true;
    }

    /** Under a monitor, so that a reader of the counts waits for a sweep that is under way. */
    synchronized void sweep() {
        Lane guestsLane = lane;
        for (int index = 0; guestsLane != null && index < places.length(); index += STRIDE) {
            Guest guest = places.get(index) == null ? null : places.getAndSet(index, null);
            if (guest != null) {
                boolean over = guest.isOver();
                context.countCancelled(guest.predecessors() + (over ? 1L : 0L));
                if (!over) {
                    guest.arm(guestsLane);
                }
            }
        }
    }

    /** A call that waits for its timer. */
    public interface Guest {

        boolean isOver();

        /** Arms its timer in this lane, whatever the pending limit. The call may end at any moment meanwhile. */
        void arm(Lane lane);

        /** Returns how many calls have come and gone in its place since the last sweep. */
        long predecessors();

        void predecessors(long count);
    }
}

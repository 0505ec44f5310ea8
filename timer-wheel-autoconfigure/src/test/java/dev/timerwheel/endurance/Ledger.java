package dev.timerwheel.endurance;

import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.atomic.LongAdder;

/** What the soak's threads have seen of their own timers, to be held against the wheel's counts. */
final class Ledger {

    /** Armings other than resets. */
    final LongAdder created = new LongAdder();

    final LongAdder resets = new LongAdder();
    final LongAdder fired = new LongAdder();
    final LongAdder cancelled = new LongAdder();

    // A reset does not say whether it replaced an arming or followed a firing, but most are clearly one or the other.
    final LongAdder surelyReplaced = new LongAdder();
    final LongAdder surelyRevived = new LongAdder();

    final AtomicReference<Throwable> firstFault = new AtomicReference<>();

    void fault(Throwable fault) {
        firstFault.compareAndSet(null, fault);
    }

    void fired(long notBeforeNanos) {
        long earlyNanos = notBeforeNanos - System.nanoTime();
        if (earlyNanos > 0) {
            fault(new AssertionError("A timer fired " + earlyNanos + " ns early"));
        }
        fired.increment();
    }
}

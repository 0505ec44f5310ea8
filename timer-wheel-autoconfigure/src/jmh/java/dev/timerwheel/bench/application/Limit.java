package dev.timerwheel.bench.application;

import dev.timerwheel.TimeoutMode;
import dev.timerwheel.WheelTimeout;
import dev.timerwheel.WheelTimeoutException;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;

/** The bean that puts a client's call under a limit. */
class Limit {

    /** How long the call that is given to {@link #requireStops} must hang. */
    static final int HANG_SECONDS = 30;

    @WheelTimeout("30s")
    public Object generous(Supplier<?> call) {
        return call.get();
    }

    /** Never interrupts, so only an adapter can end the call. */
    @WheelTimeout(value = "500ms", mode = TimeoutMode.COOPERATIVE)
    public void tight(Runnable call) {
        call.run();
    }

    /** An adapter that is not in effect would meet every target. */
    static void requireStops(Limit limit, Runnable hanging) {
        long startNanos = System.nanoTime();
        try {
            limit.tight(hanging);
        } catch (WheelTimeoutException e) {
            if (System.nanoTime() - startNanos < TimeUnit.SECONDS.toNanos(HANG_SECONDS)) {
                return;
            }
        }
        throw new IllegalStateException("The limit did not stop a call that hangs, so the adapter is not in effect");
    }
}

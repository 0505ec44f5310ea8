package dev.timerwheel.bench;

import dev.timerwheel.TimerHandle;
import dev.timerwheel.TimerTemplate;
import dev.timerwheel.TimerWheel;

/** Timer Wheel, through its public API. */
record WheelTimers(TimerTemplate template) implements Timers {

    private static final int FITS_DEFAULT_LIMIT = 1_000_000;

    /** Returns a template with default settings, but for a higher limit if that many timers need it. */
    static TimerTemplate templateFor(int pending) {
        TimerWheel.Builder builder = TimerWheel.builder();
        if (pending > FITS_DEFAULT_LIMIT) {
            builder.maxPendingPerLoop(2 * pending);
        }
        return new TimerTemplate(builder.build());
    }

    @Override
    public Object arm(Delay delay, Task task) {
        return template.schedule(delay.duration(), task);
    }

    @Override
    public void cancel(Object handle) {
        ((TimerHandle) handle).cancel();
    }

    @Override
    public void reset(Object[] handles, int index, Delay delay, Task task) {
        ((TimerHandle) handles[index]).reset(delay.duration());
    }

    @Override
    public Object call(Work work) throws Exception {
        return template.call(Delay.THIRTY_SECONDS.duration(), work);
    }
}

package dev.timerwheel.bench;

import java.util.concurrent.TimeUnit;
import org.eclipse.jetty.io.CyclicTimeout;
import org.eclipse.jetty.util.thread.ScheduledExecutorScheduler;

/**
 * Jetty's {@code CyclicTimeout}. It leaves its wake-up armed when it is cancelled or pushed out, so it is at its best
 * when it is reused: a guarded call takes that of its thread, and a reset keeps the instance.
 */
final class JettyTimers implements Timers {

    private final ScheduledExecutorScheduler scheduler = new ScheduledExecutorScheduler("jetty", true);
    private final ThreadLocal<CyclicTimeout> ofThread = ThreadLocal.withInitial(() -> timeout(Task.NOTHING));

    JettyTimers() {
        try {
            scheduler.start();
        } catch (Exception e) {
            throw new IllegalStateException(e);
        }
    }

    @Override
    public Object arm(Delay delay, Task task) {
        CyclicTimeout timeout = timeout(task);
        timeout.schedule(delay.millis(), TimeUnit.MILLISECONDS);
        return timeout;
    }

    /** For good. A mere {@code cancel} would leave a wake-up in the scheduler for every timer there ever was. */
    @Override
    public void cancel(Object handle) {
        ((CyclicTimeout) handle).destroy();
    }

    @Override
    public void reset(Object[] handles, int index, Delay delay, Task task) {
        ((CyclicTimeout) handles[index]).schedule(delay.millis(), TimeUnit.MILLISECONDS);
    }

    @Override
    public Object call(Work work) throws Exception {
        CyclicTimeout timeout = ofThread.get();
        timeout.schedule(Delay.THIRTY_SECONDS.millis(), TimeUnit.MILLISECONDS);
        try {
            return work.call();
        } finally {
            timeout.cancel();
        }
    }

    @Override
    public void threadEnds() {
        ofThread.get().destroy();
    }

    private CyclicTimeout timeout(Task task) {
        return new CyclicTimeout(scheduler) {
            @Override
            public void onTimeoutExpired() {
                task.run();
            }
        };
    }
}

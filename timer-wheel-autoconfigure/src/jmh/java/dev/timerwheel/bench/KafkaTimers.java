package dev.timerwheel.bench;

import org.apache.kafka.common.utils.Time;
import org.apache.kafka.server.util.timer.SystemTimer;
import org.apache.kafka.server.util.timer.SystemTimerReaper;
import org.apache.kafka.server.util.timer.TimerTask;

/** Kafka's {@code SystemTimer}, driven by its own reaper thread. It runs callbacks on a second thread. */
final class KafkaTimers implements Timers {

    /** With the default of 20, a 30 s timer would pass through four levels and a 1 s timer would cascade twice. */
    private static final int BUCKETS = 4096;

    private final SystemTimerReaper timer =
            new SystemTimerReaper("kafka-reaper", new SystemTimer("kafka", 1, BUCKETS, Time.SYSTEM.hiResClockMs()));

    @Override
    public Object arm(Delay delay, Task task) {
        TimerTask handle = new Handle(delay, task);
        timer.add(handle);
        return handle;
    }

    @Override
    public void cancel(Object handle) {
        ((TimerTask) handle).cancel();
    }

    /** Adding a task again replaces its entry, which is cheaper than cancelling it and making another. */
    @Override
    public void reset(Object[] handles, int index, Delay delay, Task task) {
        timer.add((TimerTask) handles[index]);
    }

    @Override
    public void allowExit() throws Exception {
        timer.close();
    }

    private static final class Handle extends TimerTask {

        private final Task task;

        Handle(Delay delay, Task task) {
            super(delay.millis());
            this.task = task;
        }

        @Override
        public void run() {
            task.run();
        }
    }
}

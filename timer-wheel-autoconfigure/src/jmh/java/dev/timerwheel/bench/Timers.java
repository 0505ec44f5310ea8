package dev.timerwheel.bench;

/** A subject that keeps timers. A JVM uses only one implementation, so the compiler inlines these calls. */
interface Timers extends Limiter {

    /** Returns the subject's own handle. */
    Object arm(Delay delay, Task task);

    void cancel(Object handle);

    /** Pushes out a timer that was armed with this delay and task. */
    default void reset(Object[] handles, int index, Delay delay, Task task) {
        cancel(handles[index]);
        handles[index] = arm(delay, task);
    }

    /** Only arms and cancels, which is the least that a guard built on these timers would do. */
    @Override
    default Object call(Work work) throws Exception {
        Object handle = arm(Delay.THIRTY_SECONDS, Task.NOTHING);
        try {
            return work.call();
        } finally {
            cancel(handle);
        }
    }
}

package dev.timerwheel.internal.loop;

/** A timer's task that somebody waits for, and that must therefore be told if it is not going to run. */
public interface Waiter extends Runnable {

    /**
     * Called in place of {@link #run}.
     *
     * @param cause a {@link java.util.concurrent.CancellationException} if the wheel was closed, otherwise what the
     *     executor threw
     */
    void fail(Throwable cause);
}

package dev.timerwheel;

/**
 * Work that returns nothing.
 *
 * @param <E> the checked exception, which reaches the caller unwrapped
 */
@FunctionalInterface
public interface TimedRun<E extends Exception> {
    void run() throws E;
}

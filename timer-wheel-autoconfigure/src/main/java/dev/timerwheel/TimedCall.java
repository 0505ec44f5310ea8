package dev.timerwheel;

import org.jspecify.annotations.Nullable;

/**
 * Work that returns a value.
 *
 * @param <T> the value
 * @param <E> the checked exception, which reaches the caller unwrapped
 */
@FunctionalInterface
public interface TimedCall<T extends @Nullable Object, E extends Exception> {
    T call() throws E;
}

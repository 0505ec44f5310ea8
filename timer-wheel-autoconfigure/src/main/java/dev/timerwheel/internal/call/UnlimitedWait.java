package dev.timerwheel.internal.call;

import dev.timerwheel.TimedCall;
import dev.timerwheel.Wait;
import java.time.Duration;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The {@link Wait} outside any timed call, and in detached work. */
enum UnlimitedWait implements Wait {
    INSTANCE;

    @Override
    public Wait onExpiry(AutoCloseable stop) {
        return this;
    }

    @Override
    public Wait afterGrace(Duration grace, AutoCloseable stop) {
        return this;
    }

    @Override
    public Wait onLeak(AutoCloseable reclaim) {
        return this;
    }

    @Override
    public Wait holdInterrupt() {
        return this;
    }

    @Override
    public Wait forceInterrupt() {
        return this;
    }

    @Override
    public Wait neverRefuse() {
        return this;
    }

    @Override
    public Wait operation(@Nullable Object identity) {
        return this;
    }

    @Override
    public <T extends @Nullable Object, E extends Exception> T call(TimedCall<T, E> work) throws E {
        return work.call();
    }

    @Override
    public <T extends @Nullable Object, E extends Exception> T callElsewhere(
            Object owner, TimedCall<T, E> work, Consumer<? super T> late) throws E {
        return work.call();
    }

    @Override
    public void runElsewhere(Object owner, Runnable task) {
        task.run();
    }

    @Override
    public void begin() {}

    @Override
    public void end() {}

    @Override
    public void check() {}

    @Override
    public void check(Throwable failure) {}

    @Override
    public void mayTakeEffect() {
        // Detached work has effects for the calls that it hides.
        Ledger.noteEffect(null);
    }

    @Override
    public Optional<Duration> budget() {
        return Optional.empty();
    }

    @Override
    public boolean isLimited() {
        return false;
    }

    @Override
    public boolean isTimed() {
        return !CallStack.all().isEmpty();
    }

    @Override
    public boolean isReusable() {
        return false;
    }

    @Override
    public boolean isCleanUp() {
        return false;
    }

    @Override
    public boolean wasStopped() {
        return false;
    }

    @Override
    public boolean isWaiting() {
        return false;
    }

    @Override
    public void close() {}
}

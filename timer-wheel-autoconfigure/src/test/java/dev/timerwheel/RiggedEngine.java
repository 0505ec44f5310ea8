package dev.timerwheel;

import dev.timerwheel.internal.call.AbandonedCall;
import dev.timerwheel.internal.call.Guard;
import dev.timerwheel.internal.call.Policy;
import dev.timerwheel.internal.loop.Engine;
import dev.timerwheel.internal.loop.EngineSettings;
import dev.timerwheel.internal.loop.Route;
import dev.timerwheel.internal.loop.TimeSource;
import dev.timerwheel.internal.timer.DelayedFuture;
import dev.timerwheel.internal.timer.OneShotTimer;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;

/** A one-loop engine whose clocks and thread starts the test controls, behind the API's own timers. */
final class RiggedEngine implements AutoCloseable {

    final Engine engine;

    private final Guard guard;
    private final Route pooled;
    private final Route inline;

    RiggedEngine(TimeSource time, Consumer<Thread> threadStarter) {
        engine = new Engine(
                new EngineSettings(1, 1_000, 8, null, null, Duration.ofMillis(10), time, false, threadStarter));
        guard = new Guard(engine, 2, Duration.ZERO);
        pooled = engine.route(false, engine.callbackExecutor());
        inline = engine.route(false, Runnable::run);
    }

    TimerHandle schedule(Duration delay, Runnable task) {
        return OneShotTimer.start(pooled, delay.toNanos(), task);
    }

    TimerHandle scheduleOnLoop(Duration delay, Runnable task) {
        return OneShotTimer.start(inline, delay.toNanos(), task);
    }

    CompletableFuture<Void> after(Duration delay) {
        return DelayedFuture.start(pooled, delay.toNanos());
    }

    <T, E extends Exception> T call(Duration limit, TimedCall<T, E> work) throws E {
        return Deadline.within(guard.unnamed().startHere(Policy.of(limit, TimeoutMode.INTERRUPT), 0), work);
    }

    Object abandon(Duration limit, TimedCall<?, ?> work) throws Throwable {
        return AbandonedCall.run(guard.unnamed(), Policy.of(limit, TimeoutMode.ABANDON), 0, work::call);
    }

    @Override
    public void close() {
        engine.close();
    }
}

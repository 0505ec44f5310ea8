package dev.timerwheel;

import dev.timerwheel.internal.guard.Call;
import dev.timerwheel.internal.guard.Guard;
import dev.timerwheel.internal.loop.ContextSnapshot;
import dev.timerwheel.internal.loop.CountersSnapshot;
import dev.timerwheel.internal.loop.LoopSnapshot;
import dev.timerwheel.internal.loop.Waiter;
import io.micrometer.context.ContextRegistry;
import java.time.Clock;
import java.time.Duration;
import java.util.concurrent.ThreadFactory;
import java.util.function.Consumer;
import java.util.function.LongConsumer;
import reactor.core.scheduler.Schedulers;

/**
 * Internal: how the Spring integrations reach inside a {@link TimerWheel}. It is public for that alone, is no part of
 * the supported API, and may change in any release.
 */
public final class WheelInternals {

    private final TimerWheel wheel;

    private WheelInternals(TimerWheel wheel) {
        this.wheel = wheel;
    }

    public static WheelInternals of(TimerWheel wheel) {
        return new WheelInternals(wheel);
    }

    /** Gives each callback a thread of its own from this factory, unless the builder has a callback executor. */
    public static void threadPerCallback(TimerWheel.Builder builder, ThreadFactory factory) {
        builder.callbackThreadFactory = factory;
    }

    /** Returns the face that users see of an enforced call. */
    public static Deadline deadlineOf(Call call) {
        return new Deadline(call);
    }

    public static Call callOf(Deadline deadline) {
        return deadline.call;
    }

    /** Has context propagation show the deadline of a Reactor {@code Context}. It needs Reactor. Idempotent. */
    public static void showDeadlinesOfStreams() {
        ContextRegistry.getInstance().registerThreadLocalAccessor(new DeadlineAccessor());
        Schedulers.onScheduleHook(Deadline.class.getName(), DeadlineAccessor::carry);
    }

    public Guard guard() {
        return wheel.guard;
    }

    public boolean isRunning() {
        return wheel.engine.isRunning();
    }

    public boolean isClosed() {
        return wheel.engine.isClosed();
    }

    public boolean isVirtual() {
        return wheel.engine.isManual();
    }

    /**
     * Like {@link TimerTemplate#schedule}, for a task that must hear if an arming ends without a run: with a
     * {@code CancellationException} if the wheel closed, and otherwise with what the callback executor threw.
     */
    public static TimerHandle schedule(
            TimerTemplate template, Duration delay, Runnable task, Consumer<Throwable> onDropped) {
        return template.schedule(delay, new Waiter() {
            @Override
            public void run() {
                task.run();
            }

            @Override
            public void fail(Throwable cause) {
                onDropped.accept(cause);
            }
        });
    }

    /** Returns the wheel's exact wall clock, real or virtual. */
    public Clock clock() {
        return wheel.engine.clock();
    }

    /** Returns the wheel's exact monotonic time, real or virtual, since it was built. */
    public long nowNanos() {
        return wheel.engine.nowNanos();
    }

    /** Returns the number of contexts, whose ids count from 0. */
    public int loops() {
        return wheel.engine.loops();
    }

    public ContextSnapshot context(int id) {
        return wheel.engine.snapshot(id);
    }

    public CountersSnapshot counters(int id) {
        return wheel.engine.counters(id);
    }

    public LoopSnapshot loop(int id) {
        return wheel.engine.loop(id);
    }

    /** Reports how many nanoseconds after its deadline each callback starts, on the callback's thread. */
    public void onLateness(LongConsumer listener) {
        wheel.engine.onLateness(listener);
    }

    /** Sets the one listener that a loop runs before it enters a user's executor or an inline callback. */
    public void onLoopMayBlock(Runnable listener) {
        wheel.engine.onLoopMayBlock(listener);
    }
}

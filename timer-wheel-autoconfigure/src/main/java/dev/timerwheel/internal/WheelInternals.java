package dev.timerwheel.internal;

import dev.timerwheel.TimerHandle;
import dev.timerwheel.TimerTemplate;
import dev.timerwheel.TimerWheel;
import dev.timerwheel.internal.call.ApiMembers;
import dev.timerwheel.internal.call.Guard;
import dev.timerwheel.internal.loop.ContextSnapshot;
import dev.timerwheel.internal.loop.CountersSnapshot;
import dev.timerwheel.internal.loop.Engine;
import dev.timerwheel.internal.loop.LoopSnapshot;
import dev.timerwheel.internal.loop.Waiter;
import java.lang.invoke.VarHandle;
import java.time.Clock;
import java.time.Duration;
import java.util.concurrent.ThreadFactory;
import java.util.function.Consumer;
import java.util.function.LongConsumer;

/** Internal. How the Spring integrations reach inside a {@link TimerWheel}. */
public final class WheelInternals {

    private static final VarHandle ENGINE = ApiMembers.field(TimerWheel.class, "engine");
    private static final VarHandle GUARD = ApiMembers.field(TimerWheel.class, "guard");
    private static final VarHandle CALLBACK_THREADS =
            ApiMembers.field(TimerWheel.Builder.class, "callbackThreadFactory");

    private final Engine engine;
    private final Guard guard;

    private WheelInternals(TimerWheel wheel) {
        this.engine = (Engine) ENGINE.get(wheel);
        this.guard = (Guard) GUARD.get(wheel);
    }

    public static WheelInternals of(TimerWheel wheel) {
        return new WheelInternals(wheel);
    }

    /** Gives each callback a thread of its own from this factory, unless the builder has a callback executor. */
    public static void threadPerCallback(TimerWheel.Builder builder, ThreadFactory factory) {
        CALLBACK_THREADS.set(builder, factory);
    }

    public Guard guard() {
        return guard;
    }

    public boolean isRunning() {
        return engine.isRunning();
    }

    public boolean isClosed() {
        return engine.isClosed();
    }

    public boolean isVirtual() {
        return engine.isManual();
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
        return engine.clock();
    }

    /** Returns the wheel's exact monotonic time, real or virtual, since it was built. */
    public long nowNanos() {
        return engine.nowNanos();
    }

    /** Returns the number of contexts, whose ids count from 0. */
    public int loops() {
        return engine.loops();
    }

    public ContextSnapshot context(int id) {
        return engine.snapshot(id);
    }

    public CountersSnapshot counters(int id) {
        return engine.counters(id);
    }

    public LoopSnapshot loop(int id) {
        return engine.loop(id);
    }

    /** Reports how many nanoseconds after its deadline each callback starts, on the callback's thread. */
    public void onLateness(LongConsumer listener) {
        engine.onLateness(listener);
    }

    /** Sets the one listener that a loop runs before it enters a user's executor or an inline callback. */
    public void onLoopMayBlock(Runnable listener) {
        engine.onLoopMayBlock(listener);
    }
}

package dev.timerwheel;

import dev.timerwheel.internal.call.Guard;
import dev.timerwheel.internal.loop.Engine;
import dev.timerwheel.internal.loop.EngineSettings;
import dev.timerwheel.internal.loop.TimeSource;
import java.time.Clock;
import java.time.Duration;
import java.time.InstantSource;
import java.util.Objects;
import java.util.concurrent.Executor;
import java.util.concurrent.ThreadFactory;
import org.jspecify.annotations.Nullable;

/**
 * A dedicated event-loop executor for timers; use it through a {@link TimerTemplate}. Thread-safe, and running once
 * built. Each loop is a daemon thread with wheels of its own, which starts with its first timer and sleeps until the
 * next is due. Timers live in this JVM's memory and end with it.
 */
public final class TimerWheel implements AutoCloseable {

    final Engine engine;
    final Guard guard;
    final Clock lowresClock;

    private final @Nullable VirtualTime virtualTime;

    private TimerWheel(Builder builder) {
        this.virtualTime = builder.virtualTime;
        this.engine = new Engine(new EngineSettings(
                builder.loops,
                builder.maxPendingPerLoop,
                builder.callbackThreads,
                builder.callbackExecutor,
                builder.callbackThreadFactory,
                builder.lowresResolution,
                virtualTime == null ? TimeSource.SYSTEM : virtualTime.source(),
                virtualTime != null,
                Thread::start));
        this.guard = new Guard(engine, builder.abandonThreads, builder.cleanupGrace);
        InstantSource lowres = engine::lowresInstant;
        this.lowresClock = lowres.withZone(engine.clock().getZone());
        if (virtualTime != null) {
            virtualTime.drive(engine);
        }
    }

    public static Builder builder() {
        return new Builder();
    }

    /** Returns the number of timers that wait to fire, with those of timed calls in flight. */
    public long pending() {
        return engine.pending();
    }

    /** Ends the loop threads. Timers are kept, may still be armed, and fire after {@link #start}. Idempotent. */
    public void stop() {
        engine.stop();
    }

    /**
     * Resumes after {@link #stop}; timers that fell due meanwhile fire at once. Idempotent.
     *
     * @throws IllegalStateException if the wheel is closed
     */
    public void start() {
        engine.start();
    }

    /**
     * Closes the wheel for good. Timers are cancelled, waiting futures fail with a {@code CancellationException}, and new
     * timers are rejected. The wheel's threads, other than the calling one, are interrupted and awaited for at most five
     * seconds. Idempotent.
     */
    @Override
    public void close() {
        engine.close();
        if (virtualTime != null) {
            virtualTime.release(engine);
        }
    }

    /** The settings of a {@link TimerWheel}. Not thread-safe. */
    public static final class Builder {

        private static final int MOST_DEFAULT_LOOPS = 16;
        private static final int MOST_LOOPS = 1024;

        @Nullable
        ThreadFactory callbackThreadFactory;

        private int loops = Math.min(Runtime.getRuntime().availableProcessors(), MOST_DEFAULT_LOOPS);
        private int maxPendingPerLoop = 2_000_000;
        private int callbackThreads = 256;
        private int abandonThreads = 64;
        private Duration cleanupGrace = Duration.ofSeconds(2);
        private Duration lowresResolution = Duration.ofMillis(150);
        private @Nullable Executor callbackExecutor;
        private @Nullable VirtualTime virtualTime;

        private Builder() {}

        /** Sets the number of event loops, up to 1,024. By default one a processor, and at most 16. */
        public Builder loops(int loops) {
            if (loops > MOST_LOOPS) {
                throw new IllegalArgumentException("loops must be at most " + MOST_LOOPS + ", but is " + loops);
            }
            this.loops = positive(loops, "loops");
            return this;
        }

        /**
         * Sets how many pending timers, or callbacks waiting to run, a loop may have before it refuses new timers. By
         * default 2,000,000.
         */
        public Builder maxPendingPerLoop(int maxPendingPerLoop) {
            this.maxPendingPerLoop = positive(maxPendingPerLoop, "maxPendingPerLoop");
            return this;
        }

        /** Sets how far the default callback executor may grow while callbacks block. By default 256 threads. */
        public Builder callbackThreads(int callbackThreads) {
            this.callbackThreads = positive(callbackThreads, "callbackThreads");
            return this;
        }

        /**
         * Replaces the default callback executor. Its {@code execute} must not block, and must run a task or throw. The
         * wheel does not shut it down.
         */
        public Builder callbackExecutor(Executor callbackExecutor) {
            this.callbackExecutor = Objects.requireNonNull(callbackExecutor, "callbackExecutor");
            return this;
        }

        /** Sets how many {@link TimeoutMode#ABANDON} bodies may run at once. By default 64. */
        public Builder abandonThreads(int abandonThreads) {
            this.abandonThreads = positive(abandonThreads, "abandonThreads");
            return this;
        }

        /**
         * Sets how long a thread may go on using clients once a timeout has been thrown into it, as its {@code catch} and
         * {@code finally} blocks do. By default 2 s; zero refuses all that follows the deadline.
         */
        public Builder cleanupGrace(Duration cleanupGrace) {
            if (Objects.requireNonNull(cleanupGrace, "cleanupGrace").isNegative()) {
                throw new IllegalArgumentException("cleanupGrace must not be negative, but is " + cleanupGrace);
            }
            this.cleanupGrace = cleanupGrace;
            return this;
        }

        /** Sets how long a lowres reading is kept. By default 150 ms. */
        public Builder lowresResolution(Duration lowresResolution) {
            Objects.requireNonNull(lowresResolution, "lowresResolution");
            if (lowresResolution.isNegative() || lowresResolution.isZero()) {
                throw new IllegalArgumentException("lowresResolution must be positive, but is " + lowresResolution);
            }
            this.lowresResolution = lowresResolution;
            return this;
        }

        /** Puts the wheel on virtual time, which then takes the place of its loops and its callback executor. */
        public Builder virtualTime(VirtualTime virtualTime) {
            this.virtualTime = Objects.requireNonNull(virtualTime, "virtualTime");
            return this;
        }

        public TimerWheel build() {
            return new TimerWheel(this);
        }

        private static int positive(int value, String argument) {
            if (value <= 0) {
                throw new IllegalArgumentException(argument + " must be positive, but is " + value);
            }
            return value;
        }
    }
}

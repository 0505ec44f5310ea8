package dev.timerwheel;

import dev.timerwheel.internal.call.Binding;
import dev.timerwheel.internal.loop.Engine;
import dev.timerwheel.internal.loop.Nanos;
import dev.timerwheel.internal.loop.TimeSource;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.BooleanSupplier;

/**
 * Time for tests, which stands still until it is advanced. Give it to {@link TimerWheel.Builder#virtualTime}, or add
 * {@code @Import(VirtualTime.class)} to a Spring test. Thread-safe.
 */
public final class VirtualTime {

    private static final Instant EPOCH = Instant.parse("2000-01-01T00:00:00Z");

    /** An advance may be stuck in a callback that waits for the very thread that waits for its turn. */
    private static final long TURN_PATIENCE_SECONDS = 3;

    private final ReentrantLock advancing = new ReentrantLock();
    private final List<Engine> engines = new CopyOnWriteArrayList<>();
    private final Clock clock;

    private volatile long elapsedNanos; // written under the lock

    /** Starts at 2000-01-01T00:00Z. */
    public VirtualTime() {
        InstantSource source = () -> EPOCH.plusNanos(elapsedNanos);
        this.clock = source.withZone(ZoneOffset.UTC);
    }

    /**
     * Moves time forward and runs all that falls due: in order, each at its own time, and on this thread unless its
     * template names an executor. Inside a timed call this is legal, and makes that call expire.
     *
     * @throws IllegalArgumentException if the amount is negative, or takes the total past 292 years
     * @throws IllegalStateException if called from a callback
     */
    public void advance(Duration amount) {
        if (Objects.requireNonNull(amount, "amount").isNegative()) {
            throw new IllegalArgumentException("amount must not be negative, but is " + amount);
        }
        if (advancing.isHeldByCurrentThread()) {
            throw new IllegalStateException("Virtual time cannot be advanced from a timer's callback");
        }
        // Callbacks must see neither this thread's deadline nor its interrupt.
        Binding binding = Binding.detach();
        boolean interrupted = Thread.interrupted();
        advancing.lock();
        try {
            long targetNanos = Nanos.add(elapsedNanos, Nanos.of(amount));
            if (targetNanos == Long.MAX_VALUE) {
                throw new IllegalArgumentException("amount " + amount + " takes virtual time past its end, 292 years");
            }
            runUntil(targetNanos);
        } finally {
            advancing.unlock();
            if (interrupted) {
                Thread.currentThread().interrupt();
            }
            binding.unbind();
        }
    }

    /** Returns how far time has been advanced. Inside a callback, that is the callback's own time. */
    public Duration elapsed() {
        return Duration.ofNanos(elapsedNanos);
    }

    /** Returns a UTC clock that follows this time. */
    public Clock clock() {
        return clock;
    }

    TimeSource source() {
        return new TimeSource() {
            @Override
            public long nanoTime() {
                return elapsedNanos;
            }

            @Override
            public Clock clock() {
                return clock;
            }

            @Override
            public boolean inTurn(BooleanSupplier step) throws InterruptedException {
                if (!advancing.tryLock(TURN_PATIENCE_SECONDS, TimeUnit.SECONDS)) {
                    return step.getAsBoolean();
                }
                try {
                    return step.getAsBoolean();
                } finally {
                    advancing.unlock();
                }
            }
        };
    }

    void drive(Engine engine) {
        engines.add(engine);
    }

    void release(Engine engine) {
        engines.remove(engine);
    }

    private void runUntil(long targetNanos) {
        long nowNanos = elapsedNanos;
        while (true) {
            Engine first = null;
            long waitNanos = Long.MAX_VALUE;
            for (Engine engine : engines) {
                long untilDue = engine.nanosUntilDue();
                if (untilDue < waitNanos) {
                    first = engine;
                    waitNanos = untilDue;
                }
            }
            if (first == null || waitNanos > targetNanos - nowNanos) {
                elapsedNanos = targetNanos;
                return;
            }
            nowNanos += waitNanos;
            elapsedNanos = nowNanos;
            first.runDue();
        }
    }
}

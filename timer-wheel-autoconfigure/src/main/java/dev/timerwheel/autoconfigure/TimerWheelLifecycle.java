package dev.timerwheel.autoconfigure;

import dev.timerwheel.TimerWheel;
import dev.timerwheel.internal.WheelInternals;
import org.springframework.context.SmartLifecycle;

/** Stops and starts the wheel with its application context. Stopping keeps the timers; only destruction closes it. */
final class TimerWheelLifecycle implements SmartLifecycle {

    /** Below the web server's drain, the executors and plain lifecycle beans, so that their work keeps its timeouts. */
    static final int PHASE = -1024;

    private final TimerWheel wheel;

    TimerWheelLifecycle(TimerWheel wheel) {
        this.wheel = wheel;
    }

    @Override
    public void start() {
        wheel.start();
    }

    @Override
    public void stop() {
        wheel.stop();
    }

    @Override
    public boolean isRunning() {
        return WheelInternals.of(wheel).isRunning();
    }

    @Override
    public int getPhase() {
        return PHASE;
    }
}

package dev.timerwheel.bench;

import io.netty.util.Timeout;
import io.netty.util.TimerTask;

/** A callback that Netty too takes without a wrapper. */
interface Task extends Runnable, TimerTask {

    Task NOTHING = () -> {};

    @Override
    default void run(Timeout timeout) {
        run();
    }
}

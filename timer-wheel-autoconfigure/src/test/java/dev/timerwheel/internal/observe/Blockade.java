package dev.timerwheel.internal.observe;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.timerwheel.TimerTemplate;
import java.time.Duration;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Semaphore;

/** Holds a thread, whatever interrupts it, until it is lifted. */
public final class Blockade implements Runnable {

    private final CountDownLatch entered = new CountDownLatch(1);
    private final Semaphore lifted = new Semaphore(0);

    public static Blockade ofTheLoop(TimerTemplate timers) throws InterruptedException {
        Blockade blockade = new Blockade();
        timers.withExecutor(Runnable::run).schedule(Duration.ZERO, blockade);
        return blockade.awaitEntered();
    }

    @Override
    public void run() {
        entered.countDown();
        lifted.acquireUninterruptibly();
    }

    public Blockade awaitEntered() throws InterruptedException {
        assertThat(entered.await(30, SECONDS)).isTrue();
        return this;
    }

    public void lift() {
        lifted.release();
    }
}

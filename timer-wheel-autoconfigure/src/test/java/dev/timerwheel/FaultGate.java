package dev.timerwheel;

import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import org.awaitility.Awaitility;

/** A task that blocks, deaf to interrupts, until the test opens the gate. */
final class FaultGate implements Runnable {

    private final CompletableFuture<Void> open = new CompletableFuture<>();
    private final AtomicInteger arrived = new AtomicInteger();

    @Override
    public void run() {
        arrived.incrementAndGet();
        open.join();
    }

    void awaitArrivals(int threads) {
        Awaitility.await()
                .pollInterval(Duration.ofMillis(2))
                .atMost(Duration.ofSeconds(60))
                .until(() -> arrived.get() >= threads);
    }

    void open() {
        open.complete(null);
    }
}

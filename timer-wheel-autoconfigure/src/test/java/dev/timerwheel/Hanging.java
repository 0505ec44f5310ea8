package dev.timerwheel;

import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;

/** Work that hangs until it is interrupted, and notes how it was stopped. */
final class Hanging {

    final CountDownLatch began = new CountDownLatch(1);
    final List<String> stops = new CopyOnWriteArrayList<>();
    final CompletableFuture<List<String>> ended = new CompletableFuture<>();

    String call() throws InterruptedException {
        CompletableFuture<Boolean> hook = new CompletableFuture<>();
        Deadline.current().orElseThrow().onExpiry(() -> hook.complete(stops.add("hook")));
        began.countDown();
        try {
            new CountDownLatch(1).await();
            return "never";
        } finally {
            OnRealThreads.resultOf(hook);
            stops.add("interrupt");
            ended.complete(stops);
        }
    }
}

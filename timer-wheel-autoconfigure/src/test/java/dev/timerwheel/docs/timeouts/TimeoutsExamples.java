package dev.timerwheel.docs.timeouts;

import dev.timerwheel.Deadline;
import dev.timerwheel.TimerTemplate;
import dev.timerwheel.WheelTimeout;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.Executors;
import reactor.core.publisher.Flux;

/** The examples of docs/timeouts.md. */
@SuppressWarnings({"UnusedMethod", "UnusedVariable"}) // fallbacks are called by reflection
abstract class TimeoutsExamples {

    private Supplier supplier;
    private TimerTemplate timers;

    private final Executor executor = Deadline.propagating(Executors.newCachedThreadPool());

    @WheelTimeout("300ms")
    public List<Quote> both(String first, String second) {
        var one = CompletableFuture.supplyAsync(() -> supplier.fetch(first), executor);
        var other = CompletableFuture.supplyAsync(() -> supplier.fetch(second), executor);
        return List.of(one.join(), other.join());
    }

    @WheelTimeout(value = "1h", idle = "5s")
    public Flux<Quote> ticks(String symbol) {
        return supplier.stream(symbol);
    }

    void throughThis(String symbol) {
        Quote quote = timers.named("supplier").call(Duration.ofMillis(250), () -> fetch(symbol));
    }

    abstract Quote fetch(String symbol);
}

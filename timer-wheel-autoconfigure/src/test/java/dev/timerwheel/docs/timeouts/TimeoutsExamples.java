package dev.timerwheel.docs.timeouts;

import dev.timerwheel.TimerTemplate;
import dev.timerwheel.WheelTimeout;
import java.time.Duration;
import reactor.core.publisher.Flux;

/** The examples of docs/timeouts.md. */
@SuppressWarnings({"UnusedMethod", "UnusedVariable"}) // fallbacks are called by reflection
abstract class TimeoutsExamples {

    private Supplier supplier;
    private TimerTemplate timers;

    @WheelTimeout(value = "1h", idle = "5s")
    public Flux<Quote> ticks(String symbol) {
        return supplier.stream(symbol);
    }

    void throughThis(String symbol) {
        Quote quote = timers.named("supplier").call(Duration.ofMillis(250), () -> fetch(symbol));
    }

    abstract Quote fetch(String symbol);
}

package dev.timerwheel.docs;

import dev.timerwheel.TimerTemplate;
import dev.timerwheel.WheelTimeout;
import dev.timerwheel.WheelTimeoutException;
import java.time.Duration;
import reactor.core.publisher.Flux;

/** The examples of docs/timeouts.md. */
@SuppressWarnings({"UnusedMethod", "UnusedVariable"}) // fallbacks are called by reflection
abstract class TimeoutsExamples {

    private Supplier supplier;
    private Closes closes;
    private TimerTemplate timers;

    @WheelTimeout(value = "250ms", fallback = "lastClose")
    public Quote quote(String symbol) {
        return supplier.fetch(symbol);
    }

    private Quote lastClose(String symbol, WheelTimeoutException e) {
        return closes.get(symbol);
    }

    @WheelTimeout(value = "1h", idle = "5s")
    public Flux<Quote> ticks(String symbol) {
        return supplier.stream(symbol);
    }

    void throughThis(String symbol) {
        Quote quote = timers.named("supplier").call(Duration.ofMillis(250), () -> fetch(symbol));
    }

    abstract Quote fetch(String symbol);

    interface Quote {}

    interface Supplier {
        Quote fetch(String symbol);

        Flux<Quote> stream(String symbol);
    }

    interface Closes {
        Quote get(String symbol);
    }
}

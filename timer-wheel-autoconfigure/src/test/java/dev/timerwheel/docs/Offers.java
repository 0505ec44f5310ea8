package dev.timerwheel.docs;

import dev.timerwheel.Deadline;
import dev.timerwheel.TimedScope;
import dev.timerwheel.TimerTemplate;
import dev.timerwheel.WheelTimeoutException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.List;
import java.util.function.Function;
import java.util.function.Supplier;

/** The examples of the page on work in parallel. */
record Offers(
        TimerTemplate timers,
        Function<String, Integer> inventory,
        Function<String, Integer> prices,
        Function<String, List<String>> reviews) {

    record Offer(int stock, int price) {}

    Offer offer(String id) {
        try (TimedScope scope = timers.scope(Duration.ofMillis(800))) {
            Supplier<Integer> stock = scope.fork(() -> inventory.apply(id));
            Supplier<Integer> price = scope.fork(() -> prices.apply(id));
            scope.join();
            return new Offer(stock.get(), price.get());
        }
    }

    List<String> reviewsIfQuick(String id) {
        Deadline deadline = Deadline.current().orElseThrow();
        try {
            return timers.call(deadline.remaining().dividedBy(4), () -> reviews.apply(id));
        } catch (WheelTimeoutException e) {
            deadline.check(); // throws if it was the whole budget that ran out
            return List.of();
        }
    }

    int price(String id) {
        return timers.named("price").hedge(Duration.ofSeconds(1), Duration.ofMillis(50), () -> prices.apply(id));
    }

    int stockWithRetries(String id) {
        Deadline deadline = Deadline.current().orElseThrow();
        for (int attempt = 1; ; attempt++) {
            try {
                return inventory.apply(id);
            } catch (UncheckedIOException e) {
                if (attempt == 3 || deadline.remaining().toMillis() < 100) {
                    throw e;
                }
            }
        }
    }
}

package dev.timerwheel.sample;

import dev.timerwheel.TimedScope;
import dev.timerwheel.TimerTemplate;
import java.math.BigDecimal;
import java.time.Duration;
import java.util.function.Supplier;
import org.springframework.http.HttpStatus;
import org.springframework.stereotype.Component;
import org.springframework.web.client.RestClientException;
import org.springframework.web.server.ResponseStatusException;

/** Asks two venues for their price at the same time. If one fails, or the quote's limit passes, both requests stop. */
@Component
class Market {

    private final PriceSupplier supplier;
    private final TimerTemplate timers;

    Market(PriceSupplier supplier, TimerTemplate timers) {
        this.supplier = supplier;
        this.timers = timers;
    }

    BigDecimal bestPrice(String symbol, Duration delay) {
        try (TimedScope scope = timers.scope(Duration.ofMinutes(2))) {
            Supplier<BigDecimal> north = scope.fork(() -> ask("north", symbol, delay));
            Supplier<BigDecimal> south = scope.fork(() -> ask("south", symbol, delay));
            scope.join();
            return north.get().min(south.get());
        } catch (RestClientException e) {
            throw new ResponseStatusException(HttpStatus.BAD_GATEWAY, "The supplier gave no price", e);
        }
    }

    private BigDecimal ask(String venue, String symbol, Duration delay) {
        return supplier.offer(venue, symbol, delay.toMillis()).price();
    }
}

package dev.timerwheel.sample;

import dev.timerwheel.Deadline;
import java.math.BigDecimal;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executor;
import org.springframework.beans.factory.annotation.Qualifier;
import org.springframework.http.HttpStatus;
import org.springframework.stereotype.Component;
import org.springframework.web.server.ResponseStatusException;

/** Asks two venues for their price at the same time. */
@Component
class Market {

    private final PriceSupplier supplier;
    private final Executor executor;

    Market(PriceSupplier supplier, @Qualifier("applicationTaskExecutor") Executor executor) {
        this.supplier = supplier;
        // A task runs under the deadline of the call that hands it over, so both requests end when that does.
        this.executor = Deadline.propagating(executor);
    }

    BigDecimal bestPrice(String symbol, Duration delay) throws InterruptedException {
        CompletableFuture<BigDecimal> north = ask("north", symbol, delay);
        CompletableFuture<BigDecimal> south = ask("south", symbol, delay);
        try {
            return north.thenCombine(south, BigDecimal::min).get();
        } catch (ExecutionException e) {
            throw new ResponseStatusException(HttpStatus.BAD_GATEWAY, "The supplier gave no price", e.getCause());
        }
    }

    private CompletableFuture<BigDecimal> ask(String venue, String symbol, Duration delay) {
        return CompletableFuture.supplyAsync(
                () -> supplier.offer(venue, symbol, delay.toMillis()).price(), executor);
    }
}

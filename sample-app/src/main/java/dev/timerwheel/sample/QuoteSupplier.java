package dev.timerwheel.sample;

import java.math.BigDecimal;
import java.time.Duration;
import org.springframework.stereotype.Component;

/** Stands in for a remote service: it makes up prices, and takes as long as it is told to. */
@Component
class QuoteSupplier {

    Quote fetch(String symbol, Duration delay) throws InterruptedException {
        Thread.sleep(delay.toMillis());
        return new Quote(symbol, closingPrice(symbol).add(BigDecimal.ONE), false);
    }

    Quote lastClose(String symbol) {
        return new Quote(symbol, closingPrice(symbol), true);
    }

    private static BigDecimal closingPrice(String symbol) {
        return BigDecimal.valueOf(1000L + Math.floorMod(symbol.hashCode(), 49_000), 2);
    }
}

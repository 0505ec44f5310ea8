package dev.timerwheel.sample;

import dev.timerwheel.WheelTimeout;
import java.time.Duration;
import org.springframework.stereotype.Service;

/** Quotes from a supplier that may be slow. */
@Service
public class QuoteService {

    private final Market market;

    QuoteService(Market market) {
        this.market = market;
    }

    @WheelTimeout("250ms")
    public Quote quote(String symbol, Duration delay) {
        return new Quote(symbol, market.bestPrice(symbol, delay), false);
    }

    @WheelTimeout(value = "250ms", fallback = "lastClose")
    public Quote quoteOrLastClose(String symbol, Duration delay) {
        return new Quote(symbol, market.bestPrice(symbol, delay), false);
    }

    Quote lastClose(String symbol, Duration delay) {
        return new Quote(symbol, ClosingPrices.of(symbol), true);
    }
}

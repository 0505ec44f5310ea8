package dev.timerwheel.sample;

import dev.timerwheel.WheelTimeout;
import java.time.Duration;
import org.springframework.stereotype.Service;

/** Quotes from a supplier that may be slow. */
@Service
public class QuoteService {

    private final QuoteSupplier supplier;

    QuoteService(QuoteSupplier supplier) {
        this.supplier = supplier;
    }

    @WheelTimeout("250ms")
    public Quote quote(String symbol, Duration delay) throws InterruptedException {
        return supplier.fetch(symbol, delay);
    }

    @WheelTimeout(value = "250ms", fallback = "lastClose")
    public Quote quoteOrLastClose(String symbol, Duration delay) throws InterruptedException {
        return supplier.fetch(symbol, delay);
    }

    Quote lastClose(String symbol, Duration delay) {
        return supplier.lastClose(symbol);
    }
}

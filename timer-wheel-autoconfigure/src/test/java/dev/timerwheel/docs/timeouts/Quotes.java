package dev.timerwheel.docs.timeouts;

import dev.timerwheel.WheelTimeout;
import dev.timerwheel.WheelTimeoutException;
import org.springframework.stereotype.Service;

@Service
class Quotes {

    private final Supplier supplier;

    Quotes(Supplier supplier) {
        this.supplier = supplier;
    }

    @WheelTimeout(value = "250ms", fallback = "lastClose")
    public Quote quote(String symbol) {
        return supplier.fetch(symbol);
    }

    Quote lastClose(String symbol, WheelTimeoutException e) {
        return Quote.stale(symbol);
    }
}

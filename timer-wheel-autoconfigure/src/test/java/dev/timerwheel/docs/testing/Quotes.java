package dev.timerwheel.docs.testing;

import dev.timerwheel.WheelTimeout;

class Quotes {

    private final Market market;

    Quotes(Market market) {
        this.market = market;
    }

    @WheelTimeout("250ms")
    public int quote(String symbol) {
        return market.price(symbol);
    }
}

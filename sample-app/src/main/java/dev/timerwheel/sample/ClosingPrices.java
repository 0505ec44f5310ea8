package dev.timerwheel.sample;

import java.math.BigDecimal;

/** Yesterday's prices, made up from the symbol. */
final class ClosingPrices {

    private ClosingPrices() {}

    static BigDecimal of(String symbol) {
        return BigDecimal.valueOf(1000L + Math.floorMod(symbol.hashCode(), 49_000), 2);
    }
}

package dev.timerwheel.sample;

import java.math.BigDecimal;

/**
 * The price of a share.
 *
 * @param stale whether it is an earlier price, because the supplier was too slow
 */
public record Quote(String symbol, BigDecimal price, boolean stale) {}

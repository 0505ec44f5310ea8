package dev.timerwheel.internal.client.jdbc;

import dev.timerwheel.WheelTimeout;
import org.springframework.transaction.annotation.Transactional;

/** A service whose update is sent by JPA's flush, inside the commit. */
class Checkout {

    private final Stocks stocks;

    Checkout(Stocks stocks) {
        this.stocks = stocks;
    }

    @Transactional
    @WheelTimeout("750ms")
    public void sell(int id) {
        stocks.findById(id).orElseThrow().sellOne();
    }

    @Transactional
    public void sellAnd(Runnable more) {
        stocks.findById(1).orElseThrow().sellOne();
        more.run();
    }
}

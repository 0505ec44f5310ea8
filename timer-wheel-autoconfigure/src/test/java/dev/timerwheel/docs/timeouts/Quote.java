package dev.timerwheel.docs.timeouts;

record Quote(String symbol, boolean stale) {

    static Quote stale(String symbol) {
        return new Quote(symbol, true);
    }
}

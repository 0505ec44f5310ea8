package dev.timerwheel.docs.timeouts;

import reactor.core.publisher.Flux;

interface Supplier {

    Quote fetch(String symbol);

    Flux<Quote> stream(String symbol);
}

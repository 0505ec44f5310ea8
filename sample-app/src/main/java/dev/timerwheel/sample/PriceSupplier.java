package dev.timerwheel.sample;

import java.math.BigDecimal;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.service.annotation.GetExchange;
import org.springframework.web.service.annotation.HttpExchange;

/** The service that prices come from. Nothing here sets a timeout: the limit around a call reaches its request. */
@HttpExchange("/prices")
interface PriceSupplier {

    @GetExchange
    Offer offer(@RequestParam String venue, @RequestParam String symbol, @RequestParam long delayMillis);

    record Offer(BigDecimal price) {}
}

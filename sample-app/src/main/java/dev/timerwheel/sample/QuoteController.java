package dev.timerwheel.sample;

import java.time.Duration;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;

/** Serves quotes. {@code delayMillis} says how slow the supplier is to be. */
@RestController
@RequestMapping("/quotes/{symbol}")
class QuoteController {

    private static final int LONGEST_DELAY_MILLIS = 60_000;

    private final QuoteService quotes;

    QuoteController(QuoteService quotes) {
        this.quotes = quotes;
    }

    @GetMapping
    Quote quote(@PathVariable String symbol, @RequestParam(defaultValue = "0") int delayMillis) {
        return quotes.quote(Inputs.symbol(symbol), delay(delayMillis));
    }

    @GetMapping("/or-last-close")
    Quote quoteOrLastClose(@PathVariable String symbol, @RequestParam(defaultValue = "0") int delayMillis) {
        return quotes.quoteOrLastClose(Inputs.symbol(symbol), delay(delayMillis));
    }

    private static Duration delay(int millis) {
        return Duration.ofMillis(Inputs.within("delayMillis", millis, 0, LONGEST_DELAY_MILLIS));
    }
}

package dev.timerwheel.sample;

import java.time.Duration;
import java.util.List;
import org.springframework.http.HttpStatus;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.ResponseStatus;
import org.springframework.web.bind.annotation.RestController;

/** Serves orders. These requests have their limits from the routes in application.properties. */
@RestController
@RequestMapping("/orders")
class OrderController {

    private static final int MOST_SHARES = 10_000;
    private static final int MOST_LISTED = 10_000;

    private final QuoteService quotes;
    private final OrderService orders;

    OrderController(QuoteService quotes, OrderService orders) {
        this.quotes = quotes;
        this.orders = orders;
    }

    @PostMapping
    @ResponseStatus(HttpStatus.CREATED)
    Order.View place(
            @RequestParam(defaultValue = "") String symbol, @RequestParam(defaultValue = "1") String quantity) {
        int shares = Inputs.wholeNumber("The quantity", quantity, 1, MOST_SHARES);
        // The quote comes before the transaction, so that a slow supplier holds no database connection.
        Quote quote = quotes.quote(Inputs.symbol(symbol), Duration.ZERO);
        return orders.place(quote, shares);
    }

    @PostMapping("/{id}/confirm")
    Order.View confirm(@PathVariable long id) {
        return orders.confirm(id);
    }

    @PostMapping("/{id}/extend")
    Order.View extend(@PathVariable long id) {
        return orders.extend(id);
    }

    @GetMapping
    List<Order.View> latest(@RequestParam(defaultValue = "10") int latest) {
        return orders.latest(Inputs.within("latest", latest, 1, MOST_LISTED));
    }
}

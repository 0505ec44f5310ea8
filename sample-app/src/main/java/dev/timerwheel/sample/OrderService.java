package dev.timerwheel.sample;

import dev.timerwheel.WheelTimeout;
import dev.timerwheel.durable.DurableTimer;
import dev.timerwheel.durable.DurableTimers;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.stereotype.Service;
import org.springframework.transaction.annotation.Transactional;

/** The life of an order. Each order and its timer are written in one transaction, so neither exists without the other. */
@Service
class OrderService {

    static final String EXPIRY = "order-expiry";

    private final OrderRepository orders;
    private final DurableTimers timers;
    private final Clock clock;
    private final Duration hold;

    OrderService(OrderRepository orders, DurableTimers timers, Clock clock, @Value("${sample.hold}") Duration hold) {
        this.orders = orders;
        this.timers = timers;
        this.clock = clock;
        this.hold = hold;
    }

    @Transactional
    Order.View place(Quote quote, int quantity) {
        return armExpiry(orders.save(new Order(quote, quantity, endOfHold())).view());
    }

    @WheelTimeout("1s")
    @Transactional
    Order.View confirm(long id) {
        Order order = orders.lock(id);
        order.confirm(clock.instant());
        timers.cancel(EXPIRY, Long.toString(id));
        return order.view();
    }

    @WheelTimeout("1s")
    @Transactional
    Order.View extend(long id) {
        Order order = orders.lock(id);
        order.extend(clock.instant(), endOfHold());
        return armExpiry(order.view());
    }

    @DurableTimer(EXPIRY)
    @Transactional
    void expire(String id) {
        orders.findById(Long.parseLong(id)).ifPresent(order -> order.expireIfDue(clock.instant()));
    }

    /** Adds every older order that is still held. The limit is a guess, so application.properties makes it report-only. */
    @WheelTimeout("20ms")
    @Transactional(readOnly = true)
    List<Order.View> latest(int count) {
        return orders.findLatestAndHeld(count).stream().map(Order::view).toList();
    }

    private Order.View armExpiry(Order.View order) {
        timers.schedule(EXPIRY, Long.toString(order.id()), order.heldUntil());
        return order;
    }

    // A database would round finer digits, perhaps to a time after the timer's.
    private Instant endOfHold() {
        return clock.instant().plus(hold).truncatedTo(ChronoUnit.MILLIS);
    }
}

package dev.timerwheel.sample;

import jakarta.persistence.Entity;
import jakarta.persistence.EnumType;
import jakarta.persistence.Enumerated;
import jakarta.persistence.GeneratedValue;
import jakarta.persistence.GenerationType;
import jakarta.persistence.Id;
import jakarta.persistence.Table;
import java.math.BigDecimal;
import java.time.Instant;
import org.springframework.http.HttpStatus;
import org.springframework.web.server.ResponseStatusException;

/** An order to buy shares. Its price is held until it is confirmed or expires. */
@Entity
@Table(name = "orders")
class Order {

    enum Status {
        HELD,
        CONFIRMED,
        EXPIRED
    }

    @Id
    @GeneratedValue(strategy = GenerationType.IDENTITY)
    private long id;

    private String symbol;
    private int quantity;
    private BigDecimal price;

    @Enumerated(EnumType.STRING)
    private Status status;

    private Instant heldUntil;

    @SuppressWarnings("NullAway.Init") // JPA fills the fields
    protected Order() {}

    Order(Quote quote, int quantity, Instant heldUntil) {
        this.symbol = quote.symbol();
        this.quantity = quantity;
        this.price = quote.price();
        this.status = Status.HELD;
        this.heldUntil = heldUntil;
    }

    void confirm(Instant now) {
        requireHeld(now);
        status = Status.CONFIRMED;
    }

    void extend(Instant now, Instant until) {
        requireHeld(now);
        heldUntil = until;
    }

    /** Does nothing if the order was confirmed or extended while its timer was already firing. */
    void expireIfDue(Instant now) {
        if (isDue(now)) {
            status = Status.EXPIRED;
        }
    }

    View view() {
        return new View(id, symbol, quantity, price, status, heldUntil);
    }

    private boolean isDue(Instant now) {
        return status == Status.HELD && !now.isBefore(heldUntil);
    }

    // A timer may be late, so the time decides and not only the status.
    private void requireHeld(Instant now) {
        if (status != Status.HELD || isDue(now)) {
            throw new ResponseStatusException(
                    HttpStatus.CONFLICT,
                    "Order " + id + (status == Status.CONFIRMED ? " is confirmed already" : " has expired"));
        }
    }

    record View(long id, String symbol, int quantity, BigDecimal price, Status status, Instant heldUntil) {}
}

package dev.timerwheel.docs;

import dev.timerwheel.WheelTimeout;
import jakarta.persistence.EntityManager;
import org.springframework.stereotype.Service;
import org.springframework.transaction.annotation.Transactional;

@Service
class Checkout {

    private final EntityManager entities;

    Checkout(EntityManager entities) {
        this.entities = entities;
    }

    @Transactional
    @WheelTimeout("750ms")
    public void sell(long productId) {
        entities.find(Product.class, productId).takeOneFromStock();
    }
}

/** What the example in docs/sql.md sells. */
interface Product {

    void takeOneFromStock();
}

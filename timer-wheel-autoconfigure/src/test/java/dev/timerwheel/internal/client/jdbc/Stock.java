package dev.timerwheel.internal.client.jdbc;

import jakarta.persistence.Entity;
import jakarta.persistence.Id;

@Entity
class Stock {

    @Id
    int id;

    int amount;

    void sellOne() {
        amount--;
    }
}

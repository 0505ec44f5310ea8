package dev.timerwheel.docs;

import dev.timerwheel.WheelTimeout;
import org.springframework.r2dbc.core.DatabaseClient;
import org.springframework.stereotype.Service;
import org.springframework.transaction.annotation.Transactional;
import reactor.core.publisher.Mono;

@Service
class Stock {

    private final DatabaseClient database;

    Stock(DatabaseClient database) {
        this.database = database;
    }

    @WheelTimeout("500ms")
    @Transactional
    public Mono<Void> reserve(long item) {
        return database.sql("UPDATE stock SET free = free - 1 WHERE item = :item")
                .bind("item", item)
                .then();
    }
}

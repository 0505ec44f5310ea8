package dev.timerwheel.sample;

import jakarta.persistence.LockModeType;
import java.util.List;
import java.util.Optional;
import org.springframework.data.jpa.repository.Lock;
import org.springframework.data.jpa.repository.NativeQuery;
import org.springframework.data.repository.Repository;
import org.springframework.http.HttpStatus;
import org.springframework.web.server.ResponseStatusException;

interface OrderRepository extends Repository<Order, Long> {

    Order save(Order order);

    @NativeQuery("""
            select * from orders
            where status = 'HELD' or id in (select id from orders order by id desc limit :count)
            order by id desc""")
    List<Order> findLatestAndHeld(int count);

    /** Waits for the order's row, and holds it until the transaction ends. */
    @Lock(LockModeType.PESSIMISTIC_WRITE)
    Optional<Order> findById(Long id);

    default Order lock(long id) {
        return findById(id)
                .orElseThrow(() -> new ResponseStatusException(HttpStatus.NOT_FOUND, "There is no order " + id));
    }
}

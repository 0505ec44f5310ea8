package dev.timerwheel.internal.client.jdbc;

import dev.timerwheel.WheelTimeout;
import jakarta.persistence.EntityManager;
import jakarta.persistence.PersistenceContext;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.transaction.annotation.Transactional;

/** A service that writes a row and then runs a slow query, in one transaction. */
class Orders {

    private final JdbcTemplate jdbc;

    @PersistenceContext
    private EntityManager entities;

    Orders(JdbcTemplate jdbc) {
        this.jdbc = jdbc;
    }

    @WheelTimeout("200ms")
    @Transactional
    public void placeWithJdbc(String slowQuery, int millis) {
        jdbc.update("insert into orders values (1)");
        jdbc.queryForList(slowQuery, millis);
    }

    @WheelTimeout("200ms")
    @Transactional
    public void placeWithJpa(String slowQuery, int millis) {
        entities.createNativeQuery("insert into orders values (2)").executeUpdate();
        entities.createNativeQuery(slowQuery).setParameter(1, millis).getResultList();
    }
}

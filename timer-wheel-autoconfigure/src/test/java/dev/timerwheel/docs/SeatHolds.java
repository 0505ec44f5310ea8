package dev.timerwheel.docs;

import dev.timerwheel.durable.DurableTimer;
import dev.timerwheel.durable.DurableTimers;
import java.time.Duration;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.stereotype.Service;
import org.springframework.transaction.annotation.Transactional;

@Service
class SeatHolds {

    private final DurableTimers timers;
    private final JdbcTemplate jdbc;

    SeatHolds(DurableTimers timers, JdbcTemplate jdbc) {
        this.timers = timers;
        this.jdbc = jdbc;
    }

    @Transactional
    public void hold(String seat) {
        jdbc.update("update seats set state = 'held' where id = ? and state = 'free'", seat);
        timers.schedule("seat-hold", seat, Duration.ofMinutes(15)); // creates the timer, or moves it
    }

    @Transactional
    public boolean buy(String seat) {
        int bought = jdbc.update("update seats set state = 'sold' where id = ? and state = 'held'", seat);
        timers.cancel("seat-hold", seat);
        return bought == 1;
    }

    @DurableTimer("seat-hold")
    @Transactional
    public void release(String seat) {
        jdbc.update("update seats set state = 'free' where id = ? and state = 'held'", seat);
    }
}

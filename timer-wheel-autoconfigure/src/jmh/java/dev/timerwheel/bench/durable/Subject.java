package dev.timerwheel.bench.durable;

import java.time.Instant;
import java.util.function.IntConsumer;
import javax.sql.DataSource;
import org.springframework.jdbc.core.JdbcTemplate;

/** A way to keep timers in PostgreSQL. Keys are numbers. */
interface Subject {

    int THREADS = 10;

    /** The word that selects it on the command line. */
    String id();

    String title();

    default boolean isOurs() {
        return this instanceof WheelSubject;
    }

    /** Returns the cell for a target, which a peer does not have. */
    default String verdict(String target, boolean met) {
        return isOurs() ? target + (met ? ": met" : ": **missed**") : "";
    }

    void createTables(DataSource database);

    /** Stores timers with the keys from 0, a microsecond or less apart, faster than the subject's API could. */
    void load(JdbcTemplate database, int count, Instant due);

    /** Starts an instance, which fires at once what is due. */
    Instance start(DataSource database, IntConsumer fired);

    interface Instance extends AutoCloseable {

        void schedule(int key, Instant at);

        @Override
        void close();
    }
}

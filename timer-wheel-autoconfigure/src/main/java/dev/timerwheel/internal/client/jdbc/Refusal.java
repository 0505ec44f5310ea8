package dev.timerwheel.internal.client.jdbc;

import dev.timerwheel.Deadline;
import dev.timerwheel.WheelTimeoutException;
import java.sql.SQLTimeoutException;

/** The answer to what was not sent because the deadline had passed. */
final class Refusal {

    private Refusal() {}

    /** Throws an SQLException, as a driver would, so that code which rolls back on those does. */
    static void throwIfExpired(Deadline deadline) throws SQLTimeoutException {
        try {
            deadline.check();
        } catch (WheelTimeoutException timeout) {
            throw new SQLTimeoutException("The deadline has passed", "HYT00", timeout);
        }
    }
}

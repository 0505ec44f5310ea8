package dev.timerwheel.internal.durable;

import java.time.Duration;
import java.util.regex.Pattern;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.bind.DefaultValue;
import org.springframework.boot.context.properties.source.InvalidConfigurationPropertyValueException;

/**
 * The properties of durable timers.
 *
 * @param initializeSchema When to create the table if it is missing.
 * @param table Name of the table, with its schema if need be.
 * @param pollInterval How often an instance looks ahead for timers that other instances armed.
 * @param recoverAfter How long after its last heartbeat a running timer is taken over. The same on all instances.
 * @param threads How many timers' methods an instance runs at once.
 */
@ConfigurationProperties("timer-wheel.durable")
public record DurableProperties(
        @DefaultValue("embedded") InitializeSchema initializeSchema,
        @DefaultValue("timer_wheel_timers") String table,
        @DefaultValue("10s") Duration pollInterval,
        @DefaultValue("30s") Duration recoverAfter,
        @DefaultValue("10") int threads) {

    // It is written into SQL unquoted. The name leaves room for the suffix of its index in PostgreSQL's 63 characters.
    private static final Pattern TABLE = Pattern.compile("([A-Za-z_]\\w*\\.)?[A-Za-z_]\\w{0,57}");

    private static final int HEARTBEATS_TO_RECOVER = 6;

    /** After so many missed heartbeats a run is suspected. The rest of {@code recoverAfter} is its {@link #grace}. */
    private static final int HEARTBEATS_TO_SUSPECT = 4;

    public DurableProperties {
        require(
                TABLE.matcher(table).matches(),
                "table",
                table,
                "Use a name or schema.name of letters, digits and underscores, with a name of at most 58.");
        require(
                isBetween(pollInterval, Duration.ofMillis(100)),
                "poll-interval",
                pollInterval,
                "Use 100ms to 1d, with a unit, such as 10s.");
        require(
                isBetween(recoverAfter, Duration.ofSeconds(1)),
                "recover-after",
                recoverAfter,
                "Use 1s to 1d, with a unit, such as 30s.");
        require(threads > 0, "threads", threads, "Use at least 1.");
    }

    Duration heartbeatInterval() {
        return recoverAfter.dividedBy(HEARTBEATS_TO_RECOVER);
    }

    Duration suspectAfter() {
        return heartbeatInterval().multipliedBy(HEARTBEATS_TO_SUSPECT);
    }

    /** How long the server may be silent on a statement that waits for no lock, so that a heartbeat can still follow. */
    Duration statementTimeout() {
        return Duration.ofSeconds(Math.max(2, Math.min(10, grace().toSeconds())));
    }

    Duration grace() {
        return recoverAfter.minus(suspectAfter());
    }

    private static boolean isBetween(Duration value, Duration least) {
        return value.compareTo(least) >= 0 && value.compareTo(Duration.ofDays(1)) <= 0;
    }

    private static void require(boolean valid, String property, Object value, String advice) {
        if (!valid) {
            throw new InvalidConfigurationPropertyValueException("timer-wheel.durable." + property, value, advice);
        }
    }
}

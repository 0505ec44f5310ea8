package dev.timerwheel.internal.client.jdbc;

import java.time.Duration;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.bind.DefaultValue;

/**
 * The properties of deadlines on SQL.
 *
 * @param enabled Whether the deadline reaches every DataSource bean. If unset, it follows 'timer-wheel.clients'.
 * @param grace How long after the deadline a cancelled statement or a rollback may take before its connection is
 *     aborted.
 * @param commitGrace How long after the deadline a commit that was sent in time may take before its connection is
 *     aborted. If unset, a commit is waited for.
 */
@ConfigurationProperties(JdbcDeadlineProperties.PREFIX)
record JdbcDeadlineProperties(
        @Nullable Boolean enabled,
        @DefaultValue("2s") Duration grace,
        @Nullable Duration commitGrace) {

    static final String PREFIX = "timer-wheel.jdbc";

    JdbcDeadlineProperties {
        requirePositive("grace", grace);
        requirePositive("commit-grace", commitGrace);
    }

    private static void requirePositive(String name, @Nullable Duration value) {
        if (value != null && (value.isNegative() || value.isZero())) {
            throw new IllegalArgumentException(
                    PREFIX + "." + name + " must be positive, such as 500ms, but is " + value.toMillis() + "ms");
        }
    }
}

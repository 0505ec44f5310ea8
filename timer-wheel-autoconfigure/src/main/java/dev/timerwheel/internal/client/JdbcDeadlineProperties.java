package dev.timerwheel.internal.client;

import java.time.Duration;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.boot.context.properties.bind.DefaultValue;
import org.springframework.boot.convert.DurationStyle;
import org.springframework.core.env.Environment;

/**
 * The properties of deadlines on SQL, which JDBC and R2DBC share.
 *
 * @param grace How long after the deadline a cancelled statement or a rollback may take before its connection is
 *     aborted.
 * @param commitGrace How long after the deadline a commit that was sent in time may take before its connection is
 *     aborted, or 'none' to wait for ever.
 */
@ConfigurationProperties(JdbcDeadlineProperties.PREFIX)
public record JdbcDeadlineProperties(
        @DefaultValue("2s") Duration grace,
        @DefaultValue(DEFAULT_COMMIT_GRACE) String commitGrace) {

    static final String PREFIX = "timer-wheel.jdbc";

    private static final String DEFAULT_COMMIT_GRACE = "10s";

    public JdbcDeadlineProperties {
        requirePositive("grace", grace);
    }

    /** Reads the environment, since a bean that a post-processor asks for is made too early. */
    public static JdbcDeadlineProperties of(Environment environment) {
        return Binder.get(environment).bindOrCreate(PREFIX, JdbcDeadlineProperties.class);
    }

    /** Returns null for no end. */
    public @Nullable Duration parseCommitGrace() {
        String text = commitGrace.isBlank() ? DEFAULT_COMMIT_GRACE : commitGrace.strip();
        if (text.equalsIgnoreCase("none")) {
            return null;
        }
        Duration parsed;
        try {
            parsed = DurationStyle.detectAndParse(text);
        } catch (IllegalArgumentException e) {
            throw new IllegalArgumentException(
                    PREFIX + ".commit-grace must be a duration such as 10s, or none, but is '" + text + "'");
        }
        return requirePositive("commit-grace", parsed);
    }

    private static Duration requirePositive(String name, Duration value) {
        if (value.isNegative() || value.isZero()) {
            throw new IllegalArgumentException(
                    PREFIX + "." + name + " must be positive, such as 500ms, but is " + value.toMillis() + "ms");
        }
        return value;
    }
}

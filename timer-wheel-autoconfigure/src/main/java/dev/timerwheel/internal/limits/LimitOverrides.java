package dev.timerwheel.internal.limits;

import dev.timerwheel.TimerHandle;
import dev.timerwheel.TimerTemplate;
import dev.timerwheel.TimerWheel;
import dev.timerwheel.internal.LogLine;
import dev.timerwheel.internal.WheelInternals;
import dev.timerwheel.internal.call.CallRegistry;
import dev.timerwheel.internal.call.CallStats;
import dev.timerwheel.internal.call.Policy;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.RejectedExecutionException;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.util.StringUtils;

/** Checks, applies, logs and ends the overrides that operators set. Thread-safe. */
public final class LimitOverrides {

    /** Applications set this logger's level by its name, which the manual gives. */
    private static final Log LOG = LogFactory.getLog("dev.timerwheel.actuate.LimitOverrides");

    private static final Duration LONGEST_TTL = Duration.ofDays(365);

    private final Limits limits;
    private final Clock clock;
    private final TimerTemplate timers;
    private final Map<CallStats, InForce> inForce = new HashMap<>(); // guarded by this object's monitor

    public LimitOverrides(TimerWheel wheel, Limits limits) {
        WheelInternals internals = WheelInternals.of(wheel);
        this.limits = limits;
        this.clock = internals.clock();
        // Not on the callback pool: an override must end on time even while the application's callbacks fill that.
        this.timers = new TimerTemplate(wheel).withExecutor(internals.guard().expiryExecutor());
    }

    /** Returns null if the name has no override. */
    public synchronized @Nullable Terms termsOf(CallStats stats) {
        InForce current = inForce.get(stats);
        if (current == null) {
            return null;
        }
        Instant end = current.endsAt;
        return new Terms(current.setsLimit, end, end == null ? null : Math.max(0, end.toEpochMilli() - clock.millis()));
    }

    /**
     * Replaces the name's override. A blank value is an absent one, since a JMX console sends every field.
     *
     * @throws IllegalArgumentException if a value cannot be used
     * @throws RejectedExecutionException if the wheel has no room for the timer of the ttl
     */
    public synchronized void set(
            CallStats stats, @Nullable String limit, @Nullable String reportOnly, @Nullable String ttl, String user) {
        require(
                !stats.name().equals(CallRegistry.OTHER),
                "'other' cannot be overridden: it stands for all the names beyond the first 1,000.");
        require(
                StringUtils.hasText(limit) || StringUtils.hasText(reportOnly),
                "Give 'limit', 'reportOnly' or both, as in {\"limit\": \"2s\", \"ttl\": \"30m\"}.");
        InForce next = new InForce(StringUtils.hasText(limit), duration("limit", limit), flag(reportOnly));
        Duration life = duration("ttl", ttl);
        if (next.limit != null) {
            try {
                limits.check(stats.name(), next.limit);
            } catch (IllegalStateException e) {
                // The lines after the first advise the method's author.
                String problem =
                        String.valueOf(e.getMessage()).lines().findFirst().orElse("");
                throw new IllegalArgumentException("'" + stats.name() + "' cannot have a limit: " + problem, e);
            }
        }
        if (life != null) {
            require(
                    life.compareTo(LONGEST_TTL) <= 0,
                    "The ttl '" + ttl + "' is over a year. Leave it out for an override without an end.");
            next.endsAt = clock.instant().plus(life);
            next.timer = timers.schedule(life, () -> end(stats, next));
        }
        change(stats, next, user + " set an override" + (life == null ? "" : " until " + next.endsAt));
    }

    public synchronized void drop(CallStats stats, String user) {
        if (inForce.containsKey(stats)) {
            change(stats, null, user + " dropped the override");
        }
    }

    private synchronized void end(CallStats stats, InForce ended) {
        // Its timer may have fired just as another override took its place.
        if (inForce.get(stats) == ended) {
            change(stats, null, "the override's ttl is over");
        }
    }

    private void change(CallStats stats, @Nullable InForce next, String reason) {
        String before = describe(stats);
        InForce old = next == null ? inForce.remove(stats) : inForce.put(stats, next);
        if (old != null && old.timer != null) {
            old.timer.cancel();
        }
        stats.adjust(next == null ? null : next::applyTo);
        LOG.info(LogLine.of("The limit of " + stats.name() + " changed from " + before + " to " + describe(stats) + ": "
                + reason + "."));
    }

    private String describe(CallStats stats) {
        Policy policy = stats.policy();
        if (stats.isDeclared()) {
            return LimitText.format(policy);
        }
        // A template that has made no call yet.
        InForce current = inForce.get(stats);
        return (current != null && current.setsLimit ? LimitText.format(policy.limit()) : "that of each call")
                + (policy.reportOnly() ? " (report-only)" : "");
    }

    private static @Nullable Duration duration(String field, @Nullable String text) {
        return text == null || text.isBlank() ? null : LimitText.parse(text, "The " + field + " '" + text + "'");
    }

    private static @Nullable Boolean flag(@Nullable String text) {
        return switch (text == null ? "" : text.strip().toLowerCase(Locale.ROOT)) {
            case "" -> null;
            case "true" -> true;
            case "false" -> false;
            default -> throw new IllegalArgumentException("'reportOnly' is '" + text + "'. Write true or false.");
        };
    }

    private static void require(boolean valid, String message) {
        if (!valid) {
            throw new IllegalArgumentException(message);
        }
    }

    /** What the policy does not tell of an override. One that holds until it is dropped has no end. */
    public record Terms(
            boolean setsLimit,
            @Nullable Instant endsAt,
            @Nullable Long remainingMillis) {}

    private static final class InForce {

        /** Whether {@link #limit} applies. If it does, null lifts the limit. */
        final boolean setsLimit;

        final @Nullable Duration limit;

        /** Null leaves that as it is configured. */
        final @Nullable Boolean reportOnly;

        @Nullable
        Instant endsAt;

        @Nullable
        TimerHandle timer;

        InForce(boolean setsLimit, @Nullable Duration limit, @Nullable Boolean reportOnly) {
            this.setsLimit = setsLimit;
            this.limit = limit;
            this.reportOnly = reportOnly;
        }

        Policy applyTo(Policy configured) {
            return configured
                    .withLimit(setsLimit ? limit : configured.limit(), Policy.ENDPOINT)
                    .withReportOnly(Objects.requireNonNullElse(reportOnly, configured.reportOnly()));
        }
    }
}

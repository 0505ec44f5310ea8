package dev.timerwheel.internal.endpoint;

import dev.timerwheel.TimerHandle;
import dev.timerwheel.TimerTemplate;
import dev.timerwheel.TimerWheel;
import dev.timerwheel.internal.WheelInternals;
import dev.timerwheel.internal.call.CallRegistry;
import dev.timerwheel.internal.call.CallStats;
import dev.timerwheel.internal.call.Policy;
import dev.timerwheel.internal.call.PolicyText;
import java.time.Clock;
import java.time.Duration;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.RejectedExecutionException;
import java.util.function.BiConsumer;
import java.util.function.Function;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.util.StringUtils;

/** Internal. Checks, applies, logs and ends the overrides that come through the endpoint. Thread-safe. */
public final class LimitOverrides {

    public static final String ACCESS = "management.endpoint.timerwheel.access";

    static final String ANONYMOUS = "an anonymous user";

    /** Applications set this logger's level by its name, which the manual gives. */
    private static final Log LOG = LogFactory.getLog("dev.timerwheel.actuate.LimitOverrides");

    private static final Duration LONGEST_TTL = Duration.ofDays(365);

    private final Clock clock;
    private final TimerTemplate timers;
    private final boolean writable;
    private final Function<String, @Nullable Duration> durations;
    private final BiConsumer<String, Duration> boundable;
    private final Map<CallStats, InForce> inForce = new HashMap<>(); // guarded by this object's monitor

    /**
     * Both functions object with an {@link IllegalArgumentException}.
     *
     * @param durations reads a duration, and {@code none} as null
     * @param boundable checks that the calls of a name can be held to a limit
     */
    public LimitOverrides(
            TimerWheel wheel,
            boolean writable,
            Function<String, @Nullable Duration> durations,
            BiConsumer<String, Duration> boundable) {
        WheelInternals internals = WheelInternals.of(wheel);
        this.clock = internals.clock();
        // Not on the callback pool: an override must end on time even while the application's callbacks fill that.
        this.timers = new TimerTemplate(wheel).withExecutor(internals.guard().expiryExecutor());
        this.writable = writable;
        this.durations = durations;
        this.boundable = boundable;
    }

    synchronized @Nullable LimitOverride of(CallStats stats) {
        InForce current = inForce.get(stats);
        return current == null ? null : current.override;
    }

    /** Replaces the name's override. A blank value is an absent one, since a JMX console sends every field. */
    void put(CallStats stats, @Nullable String limit, @Nullable String reportOnly, @Nullable String ttl, String user) {
        requireWritable();
        if (stats.name().equals(CallRegistry.OTHER)) {
            throw badRequest("'other' cannot be overridden: it stands for all the names beyond the first 1,000.");
        }
        if (!StringUtils.hasText(limit) && !StringUtils.hasText(reportOnly)) {
            throw badRequest("Give 'limit', 'reportOnly' or both, as in {\"limit\": \"2s\", \"ttl\": \"30m\"}.");
        }
        Duration newLimit = duration("limit", limit);
        Duration life = duration("ttl", ttl);
        if (life != null && life.compareTo(LONGEST_TTL) > 0) {
            throw badRequest("The ttl '" + ttl + "' is over a year. Leave it out for an override without an end.");
        }
        if (newLimit != null) {
            try {
                boundable.accept(stats.name(), newLimit);
            } catch (IllegalArgumentException e) {
                throw badRequest("'" + stats.name() + "' cannot have a limit: " + e.getMessage());
            }
        }
        LimitOverride override = new LimitOverride(
                StringUtils.hasText(limit),
                newLimit,
                flag(reportOnly),
                life == null ? null : clock.instant().plus(life));
        start(stats, new InForce(override), life, user);
    }

    synchronized void drop(CallStats stats, String user) {
        requireWritable();
        if (inForce.containsKey(stats)) {
            change(stats, null, user + " dropped the override");
        }
    }

    private synchronized void start(CallStats stats, InForce next, @Nullable Duration life, String user) {
        if (life != null) {
            try {
                next.end = timers.schedule(life, () -> end(stats, next));
            } catch (RejectedExecutionException e) {
                throw new Refusal(
                        Refusal.UNAVAILABLE,
                        "The wheel is full or closed, so the ttl cannot be kept. Send the override without one.");
            }
        }
        change(stats, next, user + " set an override" + (life == null ? "" : " until " + next.override.endsAt()));
    }

    private synchronized void end(CallStats stats, InForce ended) {
        // Its timer may have fired just as another override took its place.
        if (inForce.get(stats) == ended) {
            change(stats, null, "the override's ttl is over");
        }
    }

    private void change(CallStats stats, @Nullable InForce next, String reason) {
        InForce old = inForce.get(stats);
        String before = describe(stats, old);
        if (old != null && old.end != null) {
            old.end.cancel();
        }
        inForce.compute(stats, (key, ignored) -> next);
        stats.adjust(next == null ? null : next.override::applyTo);
        LOG.info(LogLine.of("The limit of " + stats.name() + " changed from " + before + " to " + describe(stats, next)
                + ": " + reason + "."));
    }

    private static String describe(CallStats stats, @Nullable InForce current) {
        Policy policy = stats.policy();
        if (policy != null) {
            return PolicyText.of(policy);
        }
        // A template that has made no call yet.
        return current != null && current.override.setsLimit()
                ? PolicyText.of(current.override.limit())
                : "that of each call" + (stats.isReportOnly() ? " (report-only)" : "");
    }

    private void requireWritable() {
        if (!writable) {
            throw new Refusal(Refusal.FORBIDDEN, "To allow changes to limits, set " + ACCESS + "=unrestricted.");
        }
    }

    private @Nullable Duration duration(String field, @Nullable String text) {
        try {
            return text == null || text.isBlank() ? null : durations.apply(text);
        } catch (IllegalArgumentException e) {
            throw badRequest("The " + field + " " + e.getMessage());
        }
    }

    private static @Nullable Boolean flag(@Nullable String text) {
        return switch (text == null ? "" : text.strip().toLowerCase(Locale.ROOT)) {
            case "" -> null;
            case "true" -> true;
            case "false" -> false;
            default -> throw badRequest("'reportOnly' is '" + text + "'. Write true or false.");
        };
    }

    private static Refusal badRequest(String message) {
        return new Refusal(Refusal.BAD_REQUEST, message);
    }

    private static final class InForce {

        final LimitOverride override;

        @Nullable
        TimerHandle end;

        InForce(LimitOverride override) {
            this.override = override;
        }
    }
}

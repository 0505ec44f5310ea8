package dev.timerwheel.internal.call;

import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** Spells a {@link Policy} for the log, as in {@code 750ms (annotation, INTERRUPT, report-only)}. */
public final class PolicyText {

    private PolicyText() {}

    public static String of(Policy policy) {
        return of(policy.limit()) + " (" + policy.origin() + ", " + policy.mode()
                + (policy.idle() == null ? "" : ", idle " + of(policy.idle()))
                + (policy.reportOnly() ? ", report-only" : "") + ")";
    }

    public static String of(@Nullable Duration limit) {
        if (limit == null) {
            return "none";
        }
        if (limit.toNanosPart() == 0) {
            return limit.toSeconds() + "s";
        }
        boolean wholeMillis = limit.toNanosPart() % 1_000_000 == 0 && limit.toDays() == 0;
        return wholeMillis ? limit.toMillis() + "ms" : limit.toString();
    }
}

package dev.timerwheel.internal.limits;

import dev.timerwheel.internal.call.Policy;
import java.time.Duration;
import java.util.Locale;
import org.jspecify.annotations.Nullable;
import org.springframework.format.datetime.standard.DurationFormatterUtils;

/** Reads and writes a limit as the annotation spells it. */
public final class LimitText {

    private static final String SPELLINGS =
            "Write a positive duration in whole units, such as 250ms, 2s, 1m30s or PT2S. A bare number is milliseconds.";

    private LimitText() {}

    /**
     * Returns null for {@code none}.
     *
     * @throws InvalidLimitException whose message quotes the text and says what to write
     */
    public static @Nullable Duration parse(String text) {
        return parse(text, "'" + text + "'");
    }

    /** The same, with the words by which an error refers to the text. */
    public static @Nullable Duration parse(String text, String subject) {
        // Spring takes no space before a unit, and a compound such as 1m30s only in lower case.
        String plain = strip(text).toLowerCase(Locale.ROOT).replaceAll("(?<=\\d) +(?=[a-z])", "");
        if (plain.equals("none")) {
            return null;
        }
        Duration duration;
        try {
            duration = DurationFormatterUtils.detectAndParse(plain);
        } catch (IllegalArgumentException e) {
            throw new InvalidLimitException(subject, "is not a duration", SPELLINGS);
        }
        if (duration.isZero() || duration.isNegative()) {
            throw new InvalidLimitException(subject, "is not positive", SPELLINGS + " To lift a limit, write none.");
        }
        return duration;
    }

    /** Spells a policy for the log, as in {@code 750ms (annotation, INTERRUPT, report-only)}. */
    public static String format(Policy policy) {
        return format(policy.limit()) + " (" + policy.origin() + ", " + policy.mode()
                + (policy.idle() == null ? "" : ", idle " + format(policy.idle()))
                + (policy.reportOnly() ? ", report-only" : "") + ")";
    }

    public static String format(@Nullable Duration limit) {
        if (limit == null) {
            return "none";
        }
        if (limit.toNanosPart() == 0) {
            return limit.toSeconds() + "s";
        }
        boolean wholeMillis = limit.toNanosPart() % 1_000_000 == 0 && limit.toDays() == 0;
        return wholeMillis ? limit.toMillis() + "ms" : limit.toString();
    }

    /** Text that was pasted from a web page may have non-breaking spaces. */
    static String strip(String text) {
        return text.replaceAll("\\h", " ").strip();
    }
}

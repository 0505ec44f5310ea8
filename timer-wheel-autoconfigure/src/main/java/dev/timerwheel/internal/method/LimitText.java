package dev.timerwheel.internal.method;

import java.time.Duration;
import java.util.Locale;
import org.jspecify.annotations.Nullable;
import org.springframework.format.datetime.standard.DurationFormatterUtils;

/** Internal. Reads a limit as the annotation spells it. The wiring hands this to all else that reads one. */
public final class LimitText {

    private static final String SPELLINGS =
            "Write a positive duration in whole units, such as 250ms, 2s, 1m30s or PT2S. A bare number is milliseconds.";

    private LimitText() {}

    /**
     * Returns null for {@code none}.
     *
     * @throws IllegalArgumentException whose message quotes the text and says what to write
     */
    public static @Nullable Duration parse(String text) {
        // Text that was pasted from a web page may have non-breaking spaces.
        String spaced = text.replaceAll("\\h", " ");
        // Spring takes no space before a unit, and a compound such as 1m30s only in lower case.
        String plain = spaced.strip().toLowerCase(Locale.ROOT).replaceAll("(?<=\\d) +(?=[a-z])", "");
        if (plain.equals("none")) {
            return null;
        }
        Duration duration;
        try {
            duration = DurationFormatterUtils.detectAndParse(plain);
        } catch (IllegalArgumentException e) {
            throw new Unreadable(text, "is not a duration", SPELLINGS);
        }
        if (duration.isZero() || duration.isNegative()) {
            throw new Unreadable(text, "is not positive", SPELLINGS + " To lift a limit, write none.");
        }
        return duration;
    }

    /** Keeps the problem and the fix apart, as a start-up failure shows them. */
    static final class Unreadable extends IllegalArgumentException {

        private static final long serialVersionUID = 1;

        final String problem;
        final String fix;

        Unreadable(String text, String problem, String fix) {
            super("'" + text + "' " + problem + ". " + fix);
            this.problem = problem;
            this.fix = fix;
        }
    }
}

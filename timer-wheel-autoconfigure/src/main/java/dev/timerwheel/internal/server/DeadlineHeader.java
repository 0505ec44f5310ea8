package dev.timerwheel.internal.server;

import java.time.Duration;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The header that carries a budget in whole milliseconds. */
final class DeadlineHeader {

    private static final Pattern TOKEN = Pattern.compile("[\\w!#$%&'*+.^`|~-]+");
    private static final Pattern DIGITS = Pattern.compile("[0-9]+");

    private DeadlineHeader() {}

    static String checkName(String name) {
        String stripped = name.strip();
        if (!TOKEN.matcher(stripped).matches()) {
            throw new IllegalArgumentException("'" + name
                    + "' is not an HTTP header name. Set timer-wheel.web.header to one such as X-Request-Timeout-Ms");
        }
        return stripped;
    }

    /** Returns the least budget of a comma-separated list, as proxies make of repeated headers; null if malformed. */
    static @Nullable Duration parse(String values) {
        long leastMillis = Long.MAX_VALUE;
        for (String value : values.split(",", -1)) {
            String digits = value.strip();
            if (!DIGITS.matcher(digits).matches()) {
                return null;
            }
            leastMillis = Math.min(leastMillis, saturated(digits));
        }
        return Duration.ofMillis(leastMillis);
    }

    private static long saturated(String digits) {
        try {
            return Long.parseLong(digits);
        } catch (NumberFormatException tooLarge) {
            return Long.MAX_VALUE;
        }
    }
}

package dev.timerwheel.internal.client.http;

import dev.timerwheel.Deadline;
import java.math.BigInteger;
import java.time.Duration;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpHeaders;

/**
 * Tells the server how many whole milliseconds are left.
 *
 * @param name the header, or null to tell it nothing
 */
record BudgetHeader(@Nullable String name) {

    private static final Pattern DIGITS = Pattern.compile("[0-9]+");

    /** A stream that has only an idle limit has centuries left, which is no budget. */
    private static final Duration LONGEST = Duration.ofDays(365);

    /** A smaller budget that the request already has stays. */
    void addTo(HttpHeaders headers, Deadline deadline) {
        if (name == null) {
            return;
        }
        Duration left = deadline.remaining();
        if (left.compareTo(LONGEST) > 0) {
            return;
        }
        long millis = left.toMillis();
        for (String given : headers.getValuesAsList(name)) {
            if (DIGITS.matcher(given).matches()) {
                millis = new BigInteger(given).min(BigInteger.valueOf(millis)).longValue();
            }
        }
        headers.set(name, Long.toString(millis));
    }
}

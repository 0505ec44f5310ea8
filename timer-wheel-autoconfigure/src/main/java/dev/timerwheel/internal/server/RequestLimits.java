package dev.timerwheel.internal.server;

import dev.timerwheel.TimeoutMode;
import dev.timerwheel.WheelTimeoutException;
import dev.timerwheel.internal.LogLine;
import dev.timerwheel.internal.LogQuota;
import dev.timerwheel.internal.WheelInternals;
import dev.timerwheel.internal.call.CallSite;
import dev.timerwheel.internal.call.Policy;
import dev.timerwheel.internal.server.RequestCall.Stage;
import java.math.BigInteger;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.http.server.PathContainer;

/** What the requests of one application share, on any server: their limits, and the answer to a timeout. Thread-safe. */
public final class RequestLimits {

    private static final Log LOG = LogFactory.getLog(RequestLimits.class);
    private static final Duration LOG_GAP = Duration.ofSeconds(10);
    private static final Set<String> IDEMPOTENT = Set.of("GET", "HEAD", "OPTIONS", "TRACE", "PUT", "DELETE", "QUERY");
    private static final Pattern DIGITS = Pattern.compile("[0-9]+");
    private static final BigInteger MOST_MILLIS = BigInteger.valueOf(Long.MAX_VALUE);

    private final WheelInternals wheel;
    private final Routes routes;
    private final ServerQueue queue;
    private final List<String> headers;
    private final @Nullable CallSite budgets;

    /** For a request without a route. Its call limits nothing, and only learns what has taken effect. */
    private final Stage unlimited;

    private final LogQuota timeouts = new LogQuota(1, LOG_GAP);
    private final LogQuota doubts = new LogQuota(1, LOG_GAP);
    private final LogQuota cuts = new LogQuota(1, LOG_GAP);

    /** @param headers those that set a budget, or none. Requests with a budget are counted under the first. */
    RequestLimits(WheelInternals wheel, Routes routes, ServerQueue queue, List<String> headers) {
        this.queue = queue;
        this.wheel = wheel;
        this.routes = routes;
        this.headers = headers;
        // Budgets of all routes share this name, and a caller must not have others refused by sending short ones.
        this.budgets =
                headers.isEmpty() ? null : wheel.guard().named(headers.get(0)).neverRefusing();
        this.unlimited = new Stage(wheel.guard().unmetered("request"), WebRoute.NO_LIMIT);
    }

    /**
     * Every request comes in here, before Spring Security.
     *
     * @param path without the context path; null if no route may apply
     * @param header gives all values of a header
     * @param received when the server read the request, if it tells. Limits count from then, and else from when the
     *     request began to wait for this thread.
     * @return null if the request needs no call: it has no limit, and repeating it does no harm
     */
    public @Nullable RequestCall arrive(
            String method,
            Supplier<@Nullable PathContainer> path,
            Function<String, List<String>> header,
            @Nullable Instant received) {
        long queuedNanos = queue.takeWait(received);
        Stage route = routes.find(method, path);
        Duration least = null;
        Problem malformed = null;
        for (String name : headers) {
            // Proxies join repeated headers with commas.
            for (String value :
                    header.apply(name).stream().flatMap(RequestLimits::items).toList()) {
                if (DIGITS.matcher(value).matches()) {
                    Duration budget = Duration.ofMillis(
                            new BigInteger(value).min(MOST_MILLIS).longValue());
                    least = least == null || budget.compareTo(least) < 0 ? budget : least;
                } else {
                    malformed = Problem.malformed(name);
                }
            }
        }
        // Cooperative, so that no client can have a thread interrupted.
        Stage budget = least == null || budgets == null
                ? null
                : new Stage(budgets, budgets.policy(new Policy(least, null, TimeoutMode.COOPERATIVE, "header", false)));
        boolean idempotent = IDEMPOTENT.contains(method);
        if (route == null && budget == null && malformed == null && idempotent) {
            return null;
        }
        return new RequestCall(wheel, queuedNanos, idempotent, route == null ? unlimited : route, budget, malformed);
    }

    /** Logs a timeout, which the failure is or wraps, and returns the answer to it. */
    public Problem answer(@Nullable RequestCall request, Throwable failure) {
        List<WheelTimeoutException> found = Failures.timeoutsIn(failure);
        boolean inDoubt = request != null
                && request.isUnsafeToRepeat(found.stream().anyMatch(WheelTimeoutException::mayHaveTakenEffect));
        if (!inDoubt && found.get(0).wasRefused()) {
            // The log has been told of the overload.
            return Problem.REFUSED;
        }
        if (inDoubt) {
            log(doubts, "Answering 500, since the request may have taken effect: ", found.get(0));
            return Problem.IN_DOUBT;
        }
        log(timeouts, "Answering 503: ", found.get(0));
        return Problem.TIMEOUT;
    }

    /** Logs a timeout that came after the response had begun. */
    public void reportCutShort(Throwable failure) {
        log(cuts, "Cutting the response short: ", Failures.timeoutsIn(failure).get(0));
    }

    /** The log names the call that timed out, which the client is not told. */
    private void log(LogQuota quota, String action, Throwable timeout) {
        long leftOut = quota.admit(wheel.nowNanos());
        if (leftOut >= 0) {
            String more = leftOut == 0 ? "" : " (" + leftOut + " more were not logged)";
            LOG.warn(LogLine.of(action + timeout.getMessage() + more));
        }
        LOG.debug(action, timeout);
    }

    private static Stream<String> items(String list) {
        return Stream.of(list.split(",", -1)).map(String::strip);
    }
}

package dev.timerwheel.internal.server;

import dev.timerwheel.TimeoutMode;
import dev.timerwheel.WheelTimeoutException;
import dev.timerwheel.internal.WheelInternals;
import dev.timerwheel.internal.call.CallSite;
import dev.timerwheel.internal.call.Policy;
import dev.timerwheel.internal.limits.DeclaredLimit;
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
import org.jspecify.annotations.Nullable;
import org.springframework.http.server.PathContainer;

/** What the requests of one application share, on any server: their limits, and the answer to a timeout. Thread-safe. */
public final class RequestLimits {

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

    private final TimeoutLog timeouts;
    private final TimeoutLog doubts;
    private final TimeoutLog cuts;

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
        this.timeouts = new TimeoutLog("Answering 503: ", wheel::nowNanos);
        this.doubts = new TimeoutLog("Answering 500, since the request may have taken effect: ", wheel::nowNanos);
        this.cuts = new TimeoutLog("Cutting the response short: ", wheel::nowNanos);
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
        DeclaredLimit route = routes.find(method, path);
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
        Stage outer = route == null ? unlimited : new Stage(siteOf(route, path), route.policy());
        return new RequestCall(wheel, queuedNanos, idempotent, outer, budget, malformed);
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
        (inDoubt ? doubts : timeouts).report(found.get(0));
        return inDoubt ? Problem.IN_DOUBT : Problem.TIMEOUT;
    }

    /** Logs a timeout that came after the response had begun. */
    public void reportCutShort(Throwable failure) {
        cuts.report(Failures.timeoutsIn(failure).get(0));
    }

    /** A route's pattern may cover Actuator's paths, which tell an operator of the overload. */
    private CallSite siteOf(DeclaredLimit route, Supplier<@Nullable PathContainer> path) {
        return routes.isActuators(path.get()) ? route.site().neverRefusing() : route.site();
    }

    private static Stream<String> items(String list) {
        return Stream.of(list.split(",", -1)).map(String::strip);
    }
}

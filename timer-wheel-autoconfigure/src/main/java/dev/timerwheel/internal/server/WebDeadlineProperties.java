package dev.timerwheel.internal.server;

import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.bind.DefaultValue;

/**
 * The properties of deadlines over HTTP.
 *
 * @param header Headers that carry the remaining whole milliseconds. The first is sent. All are accepted, and the
 *     least value counts.
 * @param acceptHeader Whether callers may set the deadline of a request with those headers.
 * @param sendHeader Whether automatically wired clients send the budget.
 * @param sendTo Host patterns, such as '*.acme.com' or '*', that get the budget besides the hosts that cannot be public.
 * @param limit Limit for every request that no route matches, such as '10s'. Actuator's own paths are left out.
 * @param routes Limits for the requests to certain paths, by name.
 */
@ConfigurationProperties("timer-wheel.web")
record WebDeadlineProperties(
        @DefaultValue("X-Request-Timeout-Ms") List<String> header,
        @DefaultValue("false") boolean acceptHeader,
        @DefaultValue("true") boolean sendHeader,
        @DefaultValue List<String> sendTo,
        @Nullable String limit,
        @DefaultValue Map<String, Route> routes) {

    private static final Pattern HEADER_NAME = Pattern.compile("[\\w!#$%&'*+.^`|~-]+");

    WebDeadlineProperties {
        header = header.stream()
                .map(String::strip)
                .filter(name -> !name.isEmpty())
                .toList();
        for (String name : header.isEmpty() ? List.of("") : header) {
            if (!HEADER_NAME.matcher(name).matches()) {
                throw new IllegalArgumentException(
                        "'" + name
                                + "' is not an HTTP header name. Set timer-wheel.web.header to one such as X-Request-Timeout-Ms");
            }
        }
    }

    /**
     * One route.
     *
     * @param paths Path patterns, such as '/orders/**'.
     * @param methods HTTP methods. Without any, the route takes all.
     * @param limit Limit for a request, such as '2s'.
     * @param mode How a servlet request is stopped: 'interrupt' or 'cooperative'.
     */
    record Route(
            @DefaultValue List<String> paths,
            @DefaultValue List<String> methods,
            @Nullable String limit,
            @DefaultValue("interrupt") String mode) {}
}

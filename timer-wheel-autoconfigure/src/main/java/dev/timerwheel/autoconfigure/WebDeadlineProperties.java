package dev.timerwheel.autoconfigure;

import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.bind.DefaultValue;

/**
 * The properties of deadlines over HTTP.
 *
 * @param header Header that carries the remaining whole milliseconds, in outgoing and incoming requests.
 * @param acceptHeader Whether callers may set the deadline of a request with that header.
 * @param sendHeader Whether automatically wired clients send the budget. Turn it off if they call third parties.
 * @param limit Limit for every request that no route matches, such as '10s'. Actuator's own paths are left out.
 * @param routes Limits for the requests to certain paths, by name.
 */
@ConfigurationProperties("timer-wheel.web")
record WebDeadlineProperties(
        @DefaultValue("X-Request-Timeout-Ms") String header,
        @DefaultValue("false") boolean acceptHeader,
        @DefaultValue("true") boolean sendHeader,
        @Nullable String limit,
        @DefaultValue Map<String, Route> routes) {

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

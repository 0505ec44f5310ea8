package dev.timerwheel.internal.endpoint;

import java.security.Principal;
import java.util.Map;
import java.util.function.Supplier;
import org.springframework.boot.actuate.endpoint.OperationResponseBody;
import org.springframework.boot.actuate.endpoint.SecurityContext;
import org.springframework.boot.actuate.endpoint.annotation.DeleteOperation;
import org.springframework.boot.actuate.endpoint.annotation.ReadOperation;
import org.springframework.boot.actuate.endpoint.annotation.Selector;
import org.springframework.boot.actuate.endpoint.annotation.WriteOperation;
import org.springframework.boot.actuate.endpoint.web.WebEndpointResponse;
import org.springframework.boot.actuate.endpoint.web.annotation.EndpointWebExtension;
import org.springframework.lang.Nullable;

/**
 * What the endpoint's operations need over HTTP: the principal, a way to give a name that no path can carry,
 * and refusals that keep their message, which Boot's error page would drop.
 */
@EndpointWebExtension(endpoint = TimerWheelEndpoint.class)
public final class TimerWheelWebExtension {

    private final TimerWheelEndpoint endpoint;

    TimerWheelWebExtension(TimerWheelEndpoint endpoint) {
        this.endpoint = endpoint;
    }

    @ReadOperation
    public WebEndpointResponse<Map<String, Object>> timeout(@Selector String name, @Nullable String named) {
        return respond(() -> endpoint.timeout(nameOf(name, named)));
    }

    @WriteOperation
    public WebEndpointResponse<Map<String, Object>> override(
            SecurityContext security,
            @Selector String name,
            @Nullable String named,
            @Nullable String limit,
            @Nullable String reportOnly,
            @Nullable String ttl) {
        return respond(() -> endpoint.override(nameOf(name, named), limit, reportOnly, ttl, userOf(security)));
    }

    @DeleteOperation
    public WebEndpointResponse<Map<String, Object>> dropOverride(
            SecurityContext security, @Selector String name, @Nullable String named) {
        return respond(() -> endpoint.dropOverride(nameOf(name, named), userOf(security)));
    }

    private static String nameOf(String inPath, @Nullable String named) {
        return inPath.equals("-") && named != null ? named : inPath;
    }

    public static String userOf(SecurityContext security) {
        Principal principal = security.getPrincipal();
        return (principal == null ? TimerWheelEndpoint.ANONYMOUS : principal.getName()) + " over HTTP";
    }

    public static WebEndpointResponse<Map<String, Object>> respond(Supplier<Map<String, Object>> operation) {
        try {
            return new WebEndpointResponse<>(operation.get());
        } catch (Refusal refusal) {
            return answer(refusal);
        }
    }

    static WebEndpointResponse<Map<String, Object>> answer(Refusal refusal) {
        return new WebEndpointResponse<>(
                OperationResponseBody.of(Map.of("message", refusal.getReason())), refusal.status);
    }
}

package dev.timerwheel.internal.server;

import dev.timerwheel.WheelTimeoutException;
import dev.timerwheel.internal.call.Outcome;
import jakarta.servlet.FilterChain;
import jakarta.servlet.ServletException;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.util.Optional;
import java.util.concurrent.RejectedExecutionException;
import org.springframework.core.Ordered;
import org.springframework.http.server.PathContainer;
import org.springframework.http.server.RequestPath;
import org.springframework.web.filter.OncePerRequestFilter;

/** Internal: holds a servlet request to the limit of its route. Async and error dispatches are not limited again. */
public final class RouteFilter extends OncePerRequestFilter implements Ordered {

    private final Routes routes;

    public RouteFilter(Routes routes) {
        this.routes = routes;
    }

    /** Just inside Spring Session, which so saves after the route has ended, and well outside Spring Security. */
    @Override
    public int getOrder() {
        return HIGHEST_PRECEDENCE + 100;
    }

    @Override
    protected boolean shouldNotFilter(HttpServletRequest request) {
        return routes.isEmpty();
    }

    @Override
    protected void doFilterInternal(HttpServletRequest request, HttpServletResponse response, FilterChain chain)
            throws ServletException, IOException {
        Routes.Limit limit = routes.find(request.getMethod(), pathOf(request));
        if (limit == null) {
            chain.doFilter(request, response);
            return;
        }
        RoutedRequest routed;
        try {
            routed = RoutedRequest.enter(limit, request);
        } catch (WheelTimeoutException | RejectedExecutionException spentOrFull) {
            logger.debug("Refused a request with a limit", spentOrFull);
            ServletProblems.send(Problem.TIMEOUT, response);
            return;
        }
        try {
            AsyncRoute async = AsyncRoute.register(routed.call(), limit.site(), request, response);
            chain.doFilter(new ShieldedRequest(request), new ShieldedResponse(response, routed));
            if (request.isAsyncStarted()) {
                routed.leaveThread();
                async.takeOver();
                return;
            }
        } catch (Throwable failure) {
            Throwable whole = routed.end(Outcome.ERROR, failure)
                    .map(Throwable.class::cast)
                    .orElse(failure);
            if (failure instanceof Error || !answer(whole, response)) {
                throw failure;
            }
            return;
        }
        // An answer stands even if it is late, unless all that it tells of is the timeout.
        Optional<RuntimeException> timeout =
                routed.end(RoutedRequest.outcomeOf(routed.isWithheld() ? 503 : response.getStatus()), null);
        if (routed.isWithheld() && !response.isCommitted()) {
            timeout.ifPresent(Problem::reportTimeout);
            ServletProblems.send(Problem.TIMEOUT, response);
        }
    }

    /** Returns false if the failure is no timeout, or is left to the container. */
    private static boolean answer(Throwable failure, HttpServletResponse response) throws IOException {
        if (response.isCommitted()) {
            return ServletConnection.cutShortFor(failure, response);
        }
        boolean timedOut = Problem.reportTimeout(failure);
        if (timedOut) {
            ServletProblems.send(Problem.TIMEOUT, response);
        }
        return timedOut;
    }

    private static PathContainer pathOf(HttpServletRequest request) {
        try {
            return RequestPath.parse(request.getRequestURI(), request.getContextPath())
                    .pathWithinApplication();
        } catch (IllegalArgumentException malformed) {
            // Refusing it is up to the application, as it is without routes.
            return PathContainer.parsePath("");
        }
    }
}

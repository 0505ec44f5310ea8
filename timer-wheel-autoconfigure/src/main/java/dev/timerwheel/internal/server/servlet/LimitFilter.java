package dev.timerwheel.internal.server.servlet;

import dev.timerwheel.internal.server.RequestCall;
import dev.timerwheel.internal.server.RequestLimits;
import jakarta.servlet.FilterChain;
import jakarta.servlet.RequestDispatcher;
import jakarta.servlet.ServletException;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.util.Collections;
import org.springframework.core.Ordered;
import org.springframework.http.server.PathContainer;
import org.springframework.http.server.RequestPath;
import org.springframework.web.filter.OncePerRequestFilter;

/** Holds a servlet request to its limits, and answers a timeout that leaves it. Later dispatches are not limited again. */
final class LimitFilter extends OncePerRequestFilter implements Ordered {

    private final RequestLimits limits;
    private final ServletAnswers answers;

    LimitFilter(RequestLimits limits) {
        this.limits = limits;
        this.answers = new ServletAnswers(limits);
    }

    /** Just inside Spring Session, which so saves after the route has ended, and well outside Spring Security. */
    @Override
    public int getOrder() {
        return HIGHEST_PRECEDENCE + 100;
    }

    @Override
    protected boolean shouldNotFilterAsyncDispatch() {
        return false;
    }

    @Override
    protected boolean shouldNotFilterErrorDispatch() {
        return false;
    }

    @Override
    protected void doFilterInternal(HttpServletRequest request, HttpServletResponse response, FilterChain chain)
            throws ServletException, IOException {
        if (request.getAttribute(RequestDispatcher.ERROR_REQUEST_URI) != null) {
            ServletAnswers.showErrorPage(request, response, chain);
            return;
        }
        RequestCall call = isAsyncDispatch(request)
                ? null
                : limits.arrive(
                        request.getMethod(),
                        () -> pathOf(request),
                        name -> Collections.list(request.getHeaders(name)),
                        null);
        try {
            if (call == null) {
                chain.doFilter(request, response);
            } else {
                new TimedRequest(call).run(request, response, chain);
            }
        } catch (ServletException | IOException | RuntimeException failure) {
            if (!answers.answerIfTimeout(TimedRequest.asTimeoutIfLate(request, failure), request, response)) {
                throw failure;
            }
        }
        answers.cutShortIfBroken(request, response);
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

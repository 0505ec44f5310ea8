package dev.timerwheel.internal.server;

import dev.timerwheel.Deadline;
import dev.timerwheel.WheelTimeoutException;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.util.List;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.web.servlet.HandlerExceptionResolver;
import org.springframework.web.servlet.ModelAndView;
import org.springframework.web.servlet.config.annotation.WebMvcConfigurer;
import org.springframework.web.servlet.mvc.annotation.ResponseStatusExceptionResolver;
import org.springframework.web.servlet.mvc.method.annotation.ExceptionHandlerExceptionResolver;
import org.springframework.web.servlet.mvc.support.DefaultHandlerExceptionResolver;
import org.springframework.web.util.DisconnectedClientHelper;

/** Internal: answers 503 in Spring MVC for a timeout that nothing else handled. Having no order, it is asked last. */
public final class ServletTimeoutResolver implements HandlerExceptionResolver, WebMvcConfigurer {

    @Override
    public @Nullable ModelAndView resolveException(
            HttpServletRequest request, HttpServletResponse response, @Nullable Object handler, Exception failure) {
        Exception whole = RoutedRequest.asTimeoutIfLate(request, failure);
        if (response.isCommitted()) {
            return ServletConnection.cutShortFor(whole, response) ? new ModelAndView() : null;
        }
        if (!Problem.reportTimeout(whole)) {
            return null;
        }
        try {
            ServletProblems.send(Problem.TIMEOUT, response);
        } catch (IOException e) {
            LogFactory.getLog(getClass()).debug("The client left before its 503", e);
        }
        return new ModelAndView();
    }

    /**
     * Spring's resolvers look through a timeout at its cause, which is only what the stopped body threw. They would answer
     * with that exception's status, or take a socket that a hook closed for a client that has left and answer an empty
     * 200. So such a timeout is taken before them.
     */
    @Override
    public void extendHandlerExceptionResolvers(List<HandlerExceptionResolver> resolvers) {
        for (int i = 0; i < resolvers.size(); i++) {
            if (resolvers.get(i) instanceof ExceptionHandlerExceptionResolver handlers) {
                resolvers.add(i, showingTimeoutsOfRoutesTo(handlers));
                break;
            }
        }
        for (int i = 0; i < resolvers.size(); i++) {
            HandlerExceptionResolver resolver = resolvers.get(i);
            if (resolver instanceof ResponseStatusExceptionResolver
                    || resolver instanceof DefaultHandlerExceptionResolver) {
                resolvers.add(i, this::resolveIfCauseMisleads);
                return;
            }
        }
    }

    /** What a route's deadline made the handler throw is a timeout to the application's exception handlers too. */
    private static HandlerExceptionResolver showingTimeoutsOfRoutesTo(HandlerExceptionResolver handlers) {
        return (request, response, handler, failure) -> {
            Exception whole = RoutedRequest.asTimeoutIfLate(request, failure);
            return whole == failure ? null : handlers.resolveException(request, response, handler, whole);
        };
    }

    private @Nullable ModelAndView resolveIfCauseMisleads(
            HttpServletRequest request, HttpServletResponse response, @Nullable Object handler, Exception failure) {
        Exception whole = underSpentBudget(RoutedRequest.asTimeoutIfLate(request, failure));
        return causeMisleads(whole) ? resolveException(request, response, handler, whole) : null;
    }

    /** The request's own deadline ends further out, in the filter, and so has not yet wrapped the failure. */
    private static Exception underSpentBudget(Exception failure) {
        try {
            if (DisconnectedClientHelper.isClientDisconnectedException(failure)) {
                Deadline.current().ifPresent(deadline -> deadline.check(failure));
            }
            return failure;
        } catch (WheelTimeoutException timeout) {
            return timeout;
        }
    }

    private static boolean causeMisleads(Exception failure) {
        boolean belowTimeout = false;
        for (Throwable cause : Problem.chain(failure)) {
            if (Problem.hasOwnStatus(cause)) {
                return belowTimeout;
            }
            belowTimeout |= cause instanceof WheelTimeoutException;
        }
        return DisconnectedClientHelper.isClientDisconnectedException(failure);
    }
}

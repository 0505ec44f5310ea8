package dev.timerwheel.internal.server.servlet;

import dev.timerwheel.WheelTimeoutException;
import dev.timerwheel.internal.server.Failures;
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

/** Answers a timeout that nothing else in Spring MVC has handled. Having no order, it is asked last. */
final class TimeoutResolver implements HandlerExceptionResolver, WebMvcConfigurer {

    private final ServletAnswers answers;

    TimeoutResolver(ServletAnswers answers) {
        this.answers = answers;
    }

    @Override
    public @Nullable ModelAndView resolveException(
            HttpServletRequest request, HttpServletResponse response, @Nullable Object handler, Exception failure) {
        Exception whole = TimedRequest.asTimeoutIfLate(request, failure);
        try {
            // A response that has begun is left to the filter.
            return !response.isCommitted() && answers.answerIfTimeout(whole, request, response)
                    ? new ModelAndView()
                    : null;
        } catch (IOException e) {
            LogFactory.getLog(getClass()).debug("The client left before the answer to its timeout", e);
            return new ModelAndView();
        }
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
                resolvers.add(i, showingTimeoutsTo(handlers));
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

    /** What the request's deadline made the handler throw is a timeout to the application's exception handlers too. */
    private static HandlerExceptionResolver showingTimeoutsTo(HandlerExceptionResolver handlers) {
        return (request, response, handler, failure) -> {
            Exception whole = TimedRequest.asTimeoutIfLate(request, failure);
            ServletAnswers.noteIfBroken(whole, request, response);
            return whole == failure ? null : handlers.resolveException(request, response, handler, whole);
        };
    }

    private @Nullable ModelAndView resolveIfCauseMisleads(
            HttpServletRequest request, HttpServletResponse response, @Nullable Object handler, Exception failure) {
        Exception whole = TimedRequest.asTimeoutIfLate(request, failure);
        return causeMisleads(whole) ? resolveException(request, response, handler, whole) : null;
    }

    private static boolean causeMisleads(Exception failure) {
        boolean belowTimeout = false;
        for (Throwable cause : Failures.chain(failure)) {
            if (Failures.hasOwnStatus(cause)) {
                return belowTimeout;
            }
            belowTimeout |= cause instanceof WheelTimeoutException;
        }
        return DisconnectedClientHelper.isClientDisconnectedException(failure);
    }
}

package dev.timerwheel.web;

import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.util.List;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.web.servlet.HandlerExceptionResolver;
import org.springframework.web.servlet.ModelAndView;
import org.springframework.web.servlet.config.annotation.WebMvcConfigurer;
import org.springframework.web.servlet.mvc.support.DefaultHandlerExceptionResolver;
import org.springframework.web.util.DisconnectedClientHelper;

/** Internal: answers 503 in Spring MVC for a timeout that nothing else handled. Having no order, it is asked last. */
public final class ServletTimeoutResolver implements HandlerExceptionResolver, WebMvcConfigurer {

    @Override
    public @Nullable ModelAndView resolveException(
            HttpServletRequest request, HttpServletResponse response, @Nullable Object handler, Exception failure) {
        if (response.isCommitted() || !Problem.reportTimeout(failure)) {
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
     * Spring's default resolver takes a root cause such as a broken pipe to mean that the client has left, and answers
     * an empty 200. Under a timeout it is more likely the socket that a hook closed, so such a timeout is taken first.
     */
    @Override
    public void extendHandlerExceptionResolvers(List<HandlerExceptionResolver> resolvers) {
        for (int i = 0; i < resolvers.size(); i++) {
            if (resolvers.get(i) instanceof DefaultHandlerExceptionResolver) {
                resolvers.add(i, this::resolveIfLikeDisconnect);
                return;
            }
        }
    }

    private @Nullable ModelAndView resolveIfLikeDisconnect(
            HttpServletRequest request, HttpServletResponse response, @Nullable Object handler, Exception failure) {
        return DisconnectedClientHelper.isClientDisconnectedException(failure)
                ? resolveException(request, response, handler, failure)
                : null;
    }
}

package dev.timerwheel.internal.server.servlet;

import dev.timerwheel.internal.server.RequestLimits;
import jakarta.servlet.Filter;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnWebApplication;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.core.Ordered;
import org.springframework.core.annotation.Order;
import org.springframework.web.servlet.HandlerAdapter;
import org.springframework.web.servlet.mvc.method.annotation.RequestMappingHandlerAdapter;

/** Three filters: the first starts the route's limit, the second the caller's budget, and the last stops a late request. */
@Configuration(proxyBeanMethods = false)
@ConditionalOnWebApplication(type = ConditionalOnWebApplication.Type.SERVLET)
public class ServletConfiguration {

    @Bean
    LimitFilter timerWheelFilter(RequestLimits limits) {
        return new LimitFilter(limits);
    }

    @Bean
    @Order(0)
    Filter timerWheelAfterSecurity() {
        return TimedRequest::enterBudget;
    }

    @Bean
    @Order(Ordered.LOWEST_PRECEDENCE)
    Filter timerWheelBeforeHandler() {
        return TimedRequest::enterHandler;
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(name = "org.springframework.web.servlet.DispatcherServlet")
    static class Mvc {

        @Bean
        TimeoutResolver timerWheelTimeoutResolver(RequestLimits limits) {
            return new TimeoutResolver(new ServletAnswers(limits));
        }

        @Bean
        @ConditionalOnClass(name = "kotlinx.coroutines.reactor.ReactorContext")
        HandlerAdapter timerWheelSuspendingHandlers(ObjectProvider<RequestMappingHandlerAdapter> adapter) {
            return new SuspendingHandlers(adapter::getIfUnique);
        }
    }
}

package dev.timerwheel.internal.server.webflux;

import dev.timerwheel.internal.server.RequestLimits;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnWebApplication;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.core.annotation.Order;
import org.springframework.web.server.WebFilter;

/** A filter that starts the route's limit, one that starts the caller's budget, and the answer to a timeout. */
@Configuration(proxyBeanMethods = false)
@ConditionalOnWebApplication(type = ConditionalOnWebApplication.Type.REACTIVE)
public class WebFluxConfiguration {

    @Bean
    LimitWebFilter timerWheelFilter(RequestLimits limits, ApplicationContext context) {
        return new LimitWebFilter(limits, context);
    }

    @Bean
    @Order(0)
    WebFilter timerWheelAfterSecurity() {
        return LimitWebFilter::enterBudget;
    }

    @Bean
    TimeoutExceptionHandler timerWheelTimeoutHandler(RequestLimits limits) {
        return new TimeoutExceptionHandler(limits);
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(name = "org.springframework.web.reactive.DispatcherHandler")
    static class Controllers {

        @Bean
        BrokenResponses timerWheelBrokenResponses() {
            return new BrokenResponses();
        }
    }
}

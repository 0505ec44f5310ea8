package dev.timerwheel.internal.server;

import dev.timerwheel.TimerWheel;
import dev.timerwheel.internal.ConditionalOnSwitch;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.autoconfigure.condition.ConditionalOnWebApplication;
import org.springframework.boot.context.properties.EnableConfigurationProperties;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.ImportRuntimeHints;

/** Carries deadlines over HTTP, and answers an unhandled timeout with 503. */
@Configuration(proxyBeanMethods = false)
@ConditionalOnClass(name = "org.springframework.http.client.ClientHttpRequestInterceptor")
@EnableConfigurationProperties(WebDeadlineProperties.class)
public class ServerConfiguration {

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnWebApplication(type = ConditionalOnWebApplication.Type.SERVLET)
    @ConditionalOnSwitch("timer-wheel.web.accept-header")
    static class Incoming {

        @Bean
        @ConditionalOnMissingBean
        DeadlineFilter timerWheelDeadlineFilter(TimerWheel wheel, WebDeadlineProperties properties) {
            return new DeadlineFilter(wheel, properties.header().get(0));
        }
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnWebApplication(type = ConditionalOnWebApplication.Type.SERVLET)
    @ConditionalOnClass(name = "org.springframework.web.servlet.DispatcherServlet")
    @ImportRuntimeHints(ServletConnection.Hints.class)
    static class Mvc {

        @Bean
        @ConditionalOnMissingBean
        ServletTimeoutResolver timerWheelTimeoutResolver() {
            return new ServletTimeoutResolver();
        }
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnWebApplication(type = ConditionalOnWebApplication.Type.REACTIVE)
    static class WebFlux {

        @Bean
        @ConditionalOnMissingBean
        ReactiveTimeoutHandler timerWheelTimeoutHandler() {
            return new ReactiveTimeoutHandler();
        }

        @Bean
        @ConditionalOnSwitch("timer-wheel.web.accept-header")
        ReactiveDeadlineFilter timerWheelReactiveDeadlineFilter(TimerWheel wheel, WebDeadlineProperties properties) {
            return new ReactiveDeadlineFilter(wheel, properties.header().get(0));
        }
    }
}

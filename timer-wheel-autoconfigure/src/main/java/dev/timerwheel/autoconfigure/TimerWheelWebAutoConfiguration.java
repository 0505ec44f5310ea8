package dev.timerwheel.autoconfigure;

import dev.timerwheel.TimerWheel;
import dev.timerwheel.internal.server.DeadlineFilter;
import dev.timerwheel.internal.server.DeadlineRequestInterceptor;
import dev.timerwheel.internal.server.ReactiveDeadlineFilter;
import dev.timerwheel.internal.server.ReactiveTimeoutHandler;
import dev.timerwheel.internal.server.ServletConnection;
import dev.timerwheel.internal.server.ServletTimeoutResolver;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.autoconfigure.condition.ConditionalOnWebApplication;
import org.springframework.boot.context.properties.EnableConfigurationProperties;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.ImportRuntimeHints;

/** Internal. Carries deadlines over HTTP, and answers an unhandled timeout with 503. */
@AutoConfiguration(
        after = TimerWheelAutoConfiguration.class,
        beforeName = {
            "org.springframework.boot.autoconfigure.web.reactive.error.ErrorWebFluxAutoConfiguration",
            "org.springframework.boot.webflux.autoconfigure.error.ErrorWebFluxAutoConfiguration"
        })
@ConditionalOnSwitch(value = "timer-wheel.enabled", byDefault = true)
@ConditionalOnClass(name = "org.springframework.http.client.ClientHttpRequestInterceptor")
@EnableConfigurationProperties(WebDeadlineProperties.class)
public final class TimerWheelWebAutoConfiguration {

    TimerWheelWebAutoConfiguration() {}

    @Bean
    @ConditionalOnMissingBean
    DeadlineRequestInterceptor deadlineRequestInterceptor(WebDeadlineProperties properties) {
        return new DeadlineRequestInterceptor(properties.header().get(0));
    }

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

package dev.timerwheel.internal.server;

import static org.assertj.core.api.Assertions.assertThat;

import dev.timerwheel.autoconfigure.TimerWheelAutoConfiguration;
import jakarta.servlet.Filter;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.boot.test.context.runner.WebApplicationContextRunner;
import org.springframework.web.server.WebFilter;
import org.springframework.web.servlet.HandlerExceptionResolver;

class ServerConfigurationTest {

    private static final AutoConfigurations STARTER = AutoConfigurations.of(TimerWheelAutoConfiguration.class);

    private final WebApplicationContextRunner runner = new WebApplicationContextRunner().withConfiguration(STARTER);

    @Test
    void servletApplicationGetsNothingOfWebFlux() {
        runner.run(context -> assertThat(context)
                .hasSingleBean(HandlerExceptionResolver.class)
                .doesNotHaveBean(WebFilter.class));
    }

    @Test
    void allIsOffWithTheWheel() {
        runner.withPropertyValues("timer-wheel.enabled=false", "timer-wheel.web.accept-header=true")
                .run(context -> assertThat(context)
                        .doesNotHaveBean(HandlerExceptionResolver.class)
                        .doesNotHaveBean(Filter.class));
    }

    @Test
    void applicationWithoutAServerGetsNothing() {
        new ApplicationContextRunner()
                .withConfiguration(STARTER)
                .run(context -> assertThat(context).doesNotHaveBean(RequestLimits.class));
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {"X-Budget: ms | X-Budget: ms", "Budget, X Budget | X Budget", "',' | ''"})
    void impossibleHeaderNameStopsStartUp(String names, String bad) {
        runner.withPropertyValues("timer-wheel.web.header=" + names)
                .run(context -> assertThat(context)
                        .getFailure()
                        .rootCause()
                        .hasMessageContainingAll("'" + bad + "'", "timer-wheel.web.header"));
    }
}

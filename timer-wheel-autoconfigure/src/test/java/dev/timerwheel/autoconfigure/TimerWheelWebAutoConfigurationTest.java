package dev.timerwheel.autoconfigure;

import static org.assertj.core.api.Assertions.assertThat;

import dev.timerwheel.internal.server.DeadlineFilter;
import dev.timerwheel.internal.server.ReactiveTimeoutHandler;
import dev.timerwheel.internal.server.ServletTimeoutResolver;
import org.junit.jupiter.api.Test;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.test.context.FilteredClassLoader;
import org.springframework.boot.test.context.runner.WebApplicationContextRunner;

class TimerWheelWebAutoConfigurationTest {

    private final WebApplicationContextRunner runner = new WebApplicationContextRunner()
            .withConfiguration(AutoConfigurations.of(TimerWheelAutoConfiguration.class));

    @Test
    void filterIsOffByDefault() {
        runner.run(context -> assertThat(context)
                .hasSingleBean(ServletTimeoutResolver.class)
                .doesNotHaveBean(ReactiveTimeoutHandler.class)
                .doesNotHaveBean(DeadlineFilter.class));
    }

    @Test
    void allIsOffWithTheWheel() {
        runner.withPropertyValues("timer-wheel.enabled=false", "timer-wheel.web.accept-header=true")
                .run(context -> assertThat(context)
                        .doesNotHaveBean(ServletTimeoutResolver.class)
                        .doesNotHaveBean(DeadlineFilter.class));
    }

    @Test
    void needsNoSpringWeb() {
        runner.withClassLoader(new FilteredClassLoader("org.springframework.http"))
                .run(context -> assertThat(context).doesNotHaveBean(ServletTimeoutResolver.class));
    }

    @Test
    void impossibleHeaderNameStopsStartUp() {
        runner.withPropertyValues("timer-wheel.web.header=X-Budget: ms")
                .run(context -> assertThat(context)
                        .getFailure()
                        .rootCause()
                        .hasMessageContainingAll("'X-Budget: ms'", "timer-wheel.web.header"));
    }
}

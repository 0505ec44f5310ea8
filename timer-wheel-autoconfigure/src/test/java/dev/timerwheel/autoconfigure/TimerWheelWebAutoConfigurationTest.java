package dev.timerwheel.autoconfigure;

import static java.time.Duration.ofMinutes;
import static org.assertj.core.api.Assertions.assertThat;

import dev.timerwheel.TimerTemplate;
import dev.timerwheel.internal.server.DeadlineFilter;
import dev.timerwheel.internal.server.DeadlineRequestInterceptor;
import dev.timerwheel.internal.server.ReactiveTimeoutHandler;
import dev.timerwheel.internal.server.ServletTimeoutResolver;
import org.junit.jupiter.api.Test;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.test.context.FilteredClassLoader;
import org.springframework.boot.test.context.runner.WebApplicationContextRunner;
import org.springframework.mock.http.client.MockClientHttpRequest;
import org.springframework.mock.http.client.MockClientHttpResponse;

class TimerWheelWebAutoConfigurationTest {

    private final WebApplicationContextRunner runner = new WebApplicationContextRunner()
            .withConfiguration(AutoConfigurations.of(TimerWheelAutoConfiguration.class));

    @Test
    void filterIsOffByDefault() {
        runner.run(context -> assertThat(context)
                .hasSingleBean(DeadlineRequestInterceptor.class)
                .hasSingleBean(ServletTimeoutResolver.class)
                .doesNotHaveBean(ReactiveTimeoutHandler.class)
                .doesNotHaveBean(DeadlineFilter.class));
    }

    @Test
    void allIsOffWithTheWheel() {
        runner.withPropertyValues("timer-wheel.enabled=false", "timer-wheel.web.accept-header=true")
                .run(context -> assertThat(context)
                        .doesNotHaveBean(DeadlineRequestInterceptor.class)
                        .doesNotHaveBean(ServletTimeoutResolver.class)
                        .doesNotHaveBean(DeadlineFilter.class));
    }

    @Test
    void needsNoSpringWeb() {
        runner.withClassLoader(new FilteredClassLoader("org.springframework.http"))
                .run(context -> assertThat(context).doesNotHaveBean(DeadlineRequestInterceptor.class));
    }

    @Test
    void usersInterceptorWins() {
        DeadlineRequestInterceptor own = new DeadlineRequestInterceptor("Budget");
        runner.withBean("own", DeadlineRequestInterceptor.class, () -> own)
                .run(context -> assertThat(context)
                        .getBean(DeadlineRequestInterceptor.class)
                        .isSameAs(own));
    }

    @Test
    void headerCanBeRenamed() {
        runner.withSystemProperties("timer-wheel.web.header=Budget").run(context -> {
            MockClientHttpRequest request = new MockClientHttpRequest();
            context.getBean(TimerTemplate.class)
                    .call(
                            ofMinutes(1),
                            () -> context.getBean(DeadlineRequestInterceptor.class)
                                    .intercept(request, new byte[0], (sent, body) -> new MockClientHttpResponse()));
            assertThat(request.getHeaders()).containsOnlyKeys("Budget");
        });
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

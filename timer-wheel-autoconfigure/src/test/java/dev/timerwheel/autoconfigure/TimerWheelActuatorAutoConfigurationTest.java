package dev.timerwheel.autoconfigure;

import static java.time.Duration.ofMillis;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import dev.timerwheel.TimerTemplate;
import dev.timerwheel.VirtualTime;
import dev.timerwheel.WheelTimeoutException;
import dev.timerwheel.internal.endpoint.TimerWheelEndpoint;
import dev.timerwheel.internal.observe.LoopWatch;
import dev.timerwheel.internal.observe.ObservedTimeouts;
import dev.timerwheel.internal.observe.TimerWheelMeters;
import io.micrometer.common.KeyValues;
import io.micrometer.context.ContextRegistry;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.micrometer.observation.Observation;
import io.micrometer.observation.ObservationRegistry;
import io.micrometer.observation.tck.TestObservationRegistry;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.LazyInitializationBeanFactoryPostProcessor;
import org.springframework.boot.actuate.autoconfigure.metrics.CompositeMeterRegistryAutoConfiguration;
import org.springframework.boot.actuate.autoconfigure.metrics.MetricsAutoConfiguration;
import org.springframework.boot.actuate.health.Health;
import org.springframework.boot.actuate.health.HealthIndicator;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.test.context.FilteredClassLoader;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;

class TimerWheelActuatorAutoConfigurationTest {

    private static final KeyValues QUOTE_TIMED_OUT = KeyValues.of("timerwheel.timeout", "quote")
            .and("timerwheel.limitMillis", "250")
            .and("timerwheel.limitedBy", "quote")
            .and("timerwheel.waitingOn", "unknown")
            .and("timerwheel.mayHaveTakenEffect", "false");

    private static final String EXPOSED = "management.endpoints.web.exposure.include=timerwheel";

    private final VirtualTime time = new VirtualTime();
    private final ApplicationContextRunner runner = new ApplicationContextRunner()
            .withConfiguration(AutoConfigurations.of(TimerWheelAutoConfiguration.class))
            .withBean(VirtualTime.class, () -> time);

    // It looks up its services once, and a filtering class loader would list some that it cannot load.
    @BeforeAll
    static void loadTheContextRegistry() {
        ContextRegistry.getInstance();
    }

    @Test
    void providesHealthAndMetersButNoEndpointUntilThatIsExposed() {
        runner.run(context -> assertThat(context)
                .hasSingleBean(HealthIndicator.class)
                .hasSingleBean(TimerWheelMeters.class)
                .doesNotHaveBean(TimerWheelEndpoint.class));
        runner.withPropertyValues(EXPOSED).run(context -> assertThat(context).hasSingleBean(TimerWheelEndpoint.class));
    }

    @Test
    void bootsOwnSwitchesTurnOffTheEndpointAndHealth() {
        runner.withPropertyValues(
                        EXPOSED,
                        "management.endpoint.timerwheel.access=NONE",
                        "management.health.timerwheel.enabled=false")
                .run(context -> assertThat(context)
                        .doesNotHaveBean(TimerWheelEndpoint.class)
                        .doesNotHaveBean(HealthIndicator.class));
    }

    @Test
    void allIsOffWithTheWheel() {
        runner.withPropertyValues(EXPOSED, "timer-wheel.enabled=false")
                .run(context ->
                        assertThat(context.getBeanDefinitionNames()).noneMatch(name -> name.contains("imerWheel")));
    }

    @Test
    void theUsersOwnHealthIndicatorWins() {
        HealthIndicator own = () -> Health.unknown().build();

        runner.withBean("timerWheelHealthIndicator", HealthIndicator.class, () -> own)
                .run(context ->
                        assertThat(context).getBean(HealthIndicator.class).isSameAs(own));
    }

    @Test
    void worksWithoutActuatorAndMicrometer() {
        runner.withClassLoader(new FilteredClassLoader(
                        "org.springframework.boot.actuate", "io.micrometer.core", "io.micrometer.observation"))
                .withPropertyValues(EXPOSED)
                .run(context -> assertThat(context)
                        .hasSingleBean(TimerTemplate.class)
                        .hasSingleBean(LoopWatch.class)
                        .doesNotHaveBean(TimerWheelEndpoint.class)
                        .doesNotHaveBean(HealthIndicator.class)
                        .doesNotHaveBean(TimerWheelMeters.class)
                        .doesNotHaveBean(ObservedTimeouts.class));
    }

    @Test
    void actuatorAndMicrometerDoNotNeedEachOther() {
        runner.withClassLoader(new FilteredClassLoader("io.micrometer.core"))
                .withPropertyValues(EXPOSED)
                .run(context -> assertThat(context)
                        .hasSingleBean(TimerWheelEndpoint.class)
                        .doesNotHaveBean(TimerWheelMeters.class));
        runner.withClassLoader(new FilteredClassLoader("org.springframework.boot.actuate"))
                .run(context -> assertThat(context).hasSingleBean(TimerWheelMeters.class));
    }

    @ParameterizedTest
    @CsvSource({"2s, 2000", "250, 250", "PT1M, 60000"})
    void theAllowedLagIsConfigurable(String value, long millis) {
        runner.withPropertyValues("timer-wheel.health.max-lag=" + value)
                .run(context -> assertThat(
                                context.getBean(HealthIndicator.class).health().getDetails())
                        .containsEntry("maxLagMillis", millis));
    }

    @ParameterizedTest
    @ValueSource(strings = {"0", "-1s", "500us", "soon"})
    void aBadLagStopsStartUpAndNamesTheProperty(String value) {
        runner.withPropertyValues("timer-wheel.health.max-lag=" + value)
                .run(context -> assertThat(context).getFailure().hasStackTraceContaining("timer-wheel.health.max-lag"));
    }

    @Test
    void withTwoRegistriesEachCountsACallOnce() {
        runner.withConfiguration(AutoConfigurations.of(
                        MetricsAutoConfiguration.class, CompositeMeterRegistryAutoConfiguration.class))
                .withBean("first", MeterRegistry.class, SimpleMeterRegistry::new)
                .withBean("second", MeterRegistry.class, SimpleMeterRegistry::new)
                .run(context -> {
                    context.getBean(TimerTemplate.class).named("quote").run(ofMillis(250), () -> {});

                    assertThat(context.getBeansOfType(MeterRegistry.class).values())
                            .hasSize(3)
                            .allSatisfy(registry -> assertThat(registry.get("timerwheel.calls")
                                            .tag("outcome", "success")
                                            .timer()
                                            .count())
                                    .isOne());
                });
    }

    @Test
    void aTimeoutMarksTheCurrentObservationEvenWhenBeansAreLazy() {
        TestObservationRegistry observations = TestObservationRegistry.create();

        runner.withBean(ObservationRegistry.class, () -> observations)
                .withInitializer(context ->
                        context.addBeanFactoryPostProcessor(new LazyInitializationBeanFactoryPostProcessor()))
                .run(context -> {
                    TimerTemplate quote = context.getBean(TimerTemplate.class).named("quote");
                    Runnable timesOut = () -> assertThatExceptionOfType(WheelTimeoutException.class)
                            .isThrownBy(() -> quote.run(ofMillis(250), () -> time.advance(ofMillis(250))));
                    Observation fast = Observation.createNotStarted("fast", observations);
                    Observation slow = Observation.createNotStarted("slow", observations);

                    fast.observe(() -> quote.run(ofMillis(250), () -> {}));
                    slow.observe(timesOut);
                    timesOut.run();

                    assertThat(fast.getContext().getAllKeyValues()).isEmpty();
                    assertThat(slow.getContext().getHighCardinalityKeyValues())
                            .containsExactlyInAnyOrderElementsOf(QUOTE_TIMED_OUT);
                    assertThat(observations)
                            .hasObservationWithNameEqualTo("slow")
                            .that()
                            .hasEvent("timerwheel.timeout")
                            .doesNotHaveError();
                });
    }

    @Test
    void aFutureThatTimesOutOnAnotherThreadMarksItsCallersObservation() {
        TestObservationRegistry observations = TestObservationRegistry.create();

        runner.withBean(ObservationRegistry.class, () -> observations).run(context -> {
            TimerTemplate quote = context.getBean(TimerTemplate.class).named("quote");
            Observation caller = Observation.start("caller", observations);
            CompletableFuture<?> result = caller.scoped(() -> quote.timeout(ofMillis(250), new CompletableFuture<>()));

            CompletableFuture.runAsync(() -> time.advance(ofMillis(250))).join();

            assertThat(result).isCompletedExceptionally();
            assertThat(caller.getContext().getHighCardinalityKeyValues())
                    .as("nothing stops the work behind a future")
                    .containsExactlyInAnyOrderElementsOf(QUOTE_TIMED_OUT.and("timerwheel.mayHaveTakenEffect", "true"));
        });
    }
}

package dev.timerwheel.internal.method;

import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import dev.timerwheel.Deadline;
import dev.timerwheel.TimeoutMode;
import dev.timerwheel.WheelTimeout;
import dev.timerwheel.internal.call.CallStats.Setting;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.env.YamlPropertySourceLoader;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.context.annotation.Lazy;
import org.springframework.core.env.PropertySource;
import org.springframework.core.env.SystemEnvironmentPropertySource;
import org.springframework.core.io.ByteArrayResource;
import org.springframework.mock.env.MockEnvironment;

@ExtendWith(OutputCaptureExtension.class)
class OverridesTest {

    private static final String LIMIT = "timer-wheel.timeouts.limit.";

    static class QuoteService {

        @WheelTimeout("250ms")
        long quote() {
            return Deadline.current()
                    .map(deadline -> deadline.remaining().toMillis())
                    .orElse(-1L);
        }

        @WheelTimeout(name = "slow-supplier", value = "${supplier.limit:1s}")
        void fetch() {}
    }

    static class Unset {

        @WheelTimeout
        void call() {}
    }

    @Lazy
    static class Late {

        @WheelTimeout("1s")
        void call() {}
    }

    private static Limits read(MockEnvironment environment, String method) {
        return new LimitReader(environment, environment::resolveRequiredPlaceholders)
                .read(AnnotatedMethod.allOf(QuoteService.class).stream()
                        .filter(annotated -> annotated.method().getName().equals(method))
                        .findFirst()
                        .orElseThrow());
    }

    private static PropertySource<?> variables(Map<String, Object> variables) {
        return new SystemEnvironmentPropertySource("test-systemEnvironment", variables);
    }

    @ParameterizedTest
    @CsvSource({
        "2s, 2000",
        "2S, 2000",
        "' 2s ', 2000",
        "2 s, 2000",
        "1m30s, 90000",
        "1M30S, 90000",
        "1m 30s, 90000",
        "PT2S, 2000",
        "pt0.5s, 500",
        "500, 500",
        "250MS, 250",
        "${other:3s}, 3000"
    })
    void limitIsReadAsPeopleTypeIt(String text, long millis) {
        assertThat(read(new MockEnvironment().withProperty(LIMIT + "QuoteService.quote", text), "quote")
                        .total())
                .isEqualTo(ofMillis(millis));
        assertThat(read(new MockEnvironment().withProperty("supplier.limit", text), "fetch")
                        .total())
                .isEqualTo(ofMillis(millis));
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "1.5s", "1,500", "2 seconds", "\"2s\"", "1 5s", "2s # two", "0", "-1s", "false", "()"})
    void limitThatCouldBeMisreadIsRefusedWithItsProperty(String text) {
        assertThatIllegalStateException()
                .isThrownBy(() -> read(new MockEnvironment().withProperty(LIMIT + "QuoteService.quote", text), "quote"))
                .withMessageContaining("'" + text + "' from " + LIMIT + "QuoteService.quote");
    }

    @ParameterizedTest
    @ValueSource(strings = {"QuoteService.quote", "quoteservice.QUOTE", "quote-service.quote", "[QuoteService.quote]"})
    void namesMatchIgnoringCaseAndDashes(String key) {
        assertThat(read(new MockEnvironment().withProperty(LIMIT + key, "2s"), "quote")
                        .total())
                .isEqualTo(ofSeconds(2));
    }

    @ParameterizedTest
    @CsvSource({
        "TIMERWHEEL_TIMEOUTS_LIMIT_QUOTESERVICE_QUOTE, quote",
        "TIMER_WHEEL_TIMEOUTS_LIMIT_QUOTESERVICE_QUOTE, quote",
        "TIMER_WHEEL_TIMEOUTS_LIMIT_QUOTE_SERVICE_QUOTE, quote",
        "TIMERWHEEL_TIMEOUTS_LIMIT_SLOWSUPPLIER, fetch",
        "TIMER_WHEEL_TIMEOUTS_LIMIT_SLOW_SUPPLIER, fetch"
    })
    void environmentVariableWinsOverAFilesOtherSpelling(String variable, String method) {
        MockEnvironment environment = new MockEnvironment()
                .withProperty(LIMIT + "[QuoteService.quote]", "9s")
                .withProperty(LIMIT + "slow-supplier", "9s");
        environment
                .getPropertySources()
                .addFirst(variables(Map.of(variable, "2s", variable.replace("LIMIT", "MODE"), "Cooperative")));
        assertThat(read(environment, method).total()).isEqualTo(ofSeconds(2));
        assertThat(read(environment, method).mode()).isEqualTo(TimeoutMode.COOPERATIVE);
    }

    @Test
    void yamlMayNestANameOrKeepItWhole() throws IOException {
        String yaml = """
                timer-wheel:
                  timeouts:
                    limit:
                      QuoteService:
                        quote: 500
                      slow-supplier: none
                    mode:
                      QuoteService.quote: cooperative
                """;
        MockEnvironment environment = new MockEnvironment();
        new YamlPropertySourceLoader()
                .load("yaml", new ByteArrayResource(yaml.getBytes(StandardCharsets.UTF_8)))
                .forEach(environment.getPropertySources()::addFirst);
        assertThat(read(environment, "quote").total()).isEqualTo(ofMillis(500));
        assertThat(read(environment, "quote").mode()).isEqualTo(TimeoutMode.COOPERATIVE);
        assertThat(read(environment, "fetch").total()).isNull();
    }

    @Test
    void effectiveLimitsAreListedBeforeTheFirstCallAndApplied(CapturedOutput output) {
        App.runner(QuoteService.class, Unset.class, Late.class)
                .withInitializer(context -> context.getEnvironment()
                        .getPropertySources()
                        .addFirst(variables(Map.of("TIMER_WHEEL_TIMEOUTS_LIMIT_QUOTESERVICE_QUOTE", "2s"))))
                .withPropertyValues(LIMIT + "Unset.call=3s", LIMIT + "Late.call=none", LIMIT + "QuoteService.quote=9s")
                .run(context -> {
                    assertThat(App.stats(context, "QuoteService.quote").setting())
                            .isEqualTo(new Setting(ofSeconds(2), "property", "INTERRUPT"));
                    assertThat(App.stats(context, "slow-supplier").setting())
                            .isEqualTo(new Setting(ofSeconds(1), "annotation", "INTERRUPT"));
                    assertThat(App.stats(context, "Unset.call").setting().limit())
                            .isEqualTo(ofSeconds(3));
                    assertThat(App.stats(context, "Late.call").setting())
                            .isEqualTo(new Setting(null, "property", "INTERRUPT"));
                    assertThat(context.getBean(QuoteService.class).quote()).isEqualTo(2000);
                    assertThat(output).doesNotContain("has no effect");
                });
    }

    @Test
    void nameThatNothingUsesIsWarnedOf(CapturedOutput output) {
        App.runner(QuoteService.class)
                .withPropertyValues(
                        LIMIT + "QuoteService.qoute=2s", "timer-wheel.timeouts.mode.Quote.serviceQuote=abandon")
                .run(context -> assertThat(output)
                        .contains(LIMIT + "QuoteService.qoute has no effect")
                        .contains("timer-wheel.timeouts.mode.Quote.serviceQuote has no effect"));
    }

    @ParameterizedTest
    @ValueSource(strings = {"timer-wheel.timeouts.enabled=false", "timer-wheel.enabled=false"})
    void switchedOffMethodsRunUnguarded(String property) {
        App.runner(QuoteService.class)
                .withPropertyValues(property)
                .run(context ->
                        assertThat(context.getBean(QuoteService.class).quote()).isEqualTo(-1));
    }

    @Test
    void aspectBacksOffForABeanOfItsName() {
        App.runner(QuoteService.class)
                .withBean("wheelTimeoutAspect", String.class)
                .run(context ->
                        assertThat(context.getBean(QuoteService.class).quote()).isEqualTo(-1));
    }
}

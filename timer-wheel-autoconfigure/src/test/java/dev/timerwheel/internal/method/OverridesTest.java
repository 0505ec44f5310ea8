package dev.timerwheel.internal.method;

import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.fail;

import dev.timerwheel.Deadline;
import dev.timerwheel.TimeoutMode;
import dev.timerwheel.WheelTimeout;
import dev.timerwheel.internal.call.Policy;
import dev.timerwheel.internal.limits.Limits;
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

    private static Policy read(MockEnvironment environment, String method) {
        AnnotatedMethod found = AnnotatedMethod.allOf(QuoteService.class).stream()
                .filter(annotated -> annotated.method().getName().equals(method))
                .findFirst()
                .orElseThrow();
        Limits limits = new Limits(environment, () -> fail("Reading needs no wheel"));
        return new MethodLimit(found, limits, environment::resolveRequiredPlaceholders).declared.configured();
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
                        .limit())
                .isEqualTo(ofMillis(millis));
        assertThat(read(new MockEnvironment().withProperty("supplier.limit", text), "fetch")
                        .limit())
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
                        .limit())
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
        assertThat(read(environment, method).limit()).isEqualTo(ofSeconds(2));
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
        assertThat(read(environment, "quote").limit()).isEqualTo(ofMillis(500));
        assertThat(read(environment, "quote").mode()).isEqualTo(TimeoutMode.COOPERATIVE);
        assertThat(read(environment, "fetch").limit()).isNull();
    }

    @Test
    void effectiveLimitsAreListedBeforeTheFirstCallAndApplied(CapturedOutput output) {
        App.runner(QuoteService.class, Unset.class, Late.class)
                .withInitializer(context -> context.getEnvironment()
                        .getPropertySources()
                        .addFirst(variables(Map.of("TIMER_WHEEL_TIMEOUTS_LIMIT_QUOTESERVICE_QUOTE", "2s"))))
                .withPropertyValues(LIMIT + "Unset.call=3s", LIMIT + "Late.call=none", LIMIT + "QuoteService.quote=9s")
                .run(context -> {
                    assertThat(App.stats(context, "QuoteService.quote").policy())
                            .isEqualTo(new Policy(ofSeconds(2), null, TimeoutMode.INTERRUPT, "property", false));
                    assertThat(App.stats(context, "slow-supplier").policy())
                            .isEqualTo(new Policy(ofSeconds(1), null, TimeoutMode.INTERRUPT, "annotation", false));
                    assertThat(App.stats(context, "Unset.call").policy().limit())
                            .isEqualTo(ofSeconds(3));
                    assertThat(App.stats(context, "Late.call").policy())
                            .isEqualTo(new Policy(null, null, TimeoutMode.INTERRUPT, "property", false));
                    assertThat(context.getBean(QuoteService.class).quote()).isEqualTo(2000);
                    assertThat(output).doesNotContain("has no effect");
                });
    }

    static class Versions {
        @WheelTimeout(name = "v1-1", value = "1s")
        void older() {}

        @WheelTimeout(name = "v11", value = "2s")
        void newer() {}
    }

    @Test
    void namesThatDifferOnlyInDashesAreTwoNames() {
        App.runner(Versions.class)
                .withPropertyValues("timer-wheel.timeouts.report-only=v1-1")
                .run(context -> {
                    assertThat(App.stats(context, "v1-1").policy())
                            .isEqualTo(new Policy(ofSeconds(1), null, TimeoutMode.INTERRUPT, "annotation", true));
                    assertThat(App.stats(context, "v11").policy())
                            .isEqualTo(new Policy(ofSeconds(2), null, TimeoutMode.INTERRUPT, "annotation", false));
                });
    }

    @ParameterizedTest
    @ValueSource(strings = {"limit.v1-1=3s", "limit.v11=3s", "limit[v1-1]=3s", "mode.v11=cooperative"})
    void propertyThatWouldReachBothOfThemStopsStartUp(String property) {
        App.runner(Versions.class)
                .withPropertyValues("timer-wheel.timeouts." + property)
                .run(context -> assertThat(context)
                        .getFailure()
                        .rootCause()
                        .hasMessageContainingAll("would apply to each of [v1-1, v11]", "Rename one"));
    }

    @ParameterizedTest
    @CsvSource({"slow-supplier, slowsupplier", "Slow-Supplier, SlowSupplier"})
    void twoKeysOfOneFileThatMeanOneNameAreRefused(String one, String other) {
        MockEnvironment environment =
                new MockEnvironment().withProperty(LIMIT + one, "1s").withProperty(LIMIT + other, "2s");

        assertThatIllegalStateException()
                .isThrownBy(() -> read(environment, "fetch"))
                .withMessageContainingAll(LIMIT + one, LIMIT + other, "is for the same name as");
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

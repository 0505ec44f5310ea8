package dev.timerwheel.operating;

import static dev.timerwheel.operating.Running.SHOP;
import static dev.timerwheel.operating.Running.entry;
import static java.time.Duration.ofMillis;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.timerwheel.Deadline;
import dev.timerwheel.TimerTemplate;
import dev.timerwheel.VirtualTime;
import dev.timerwheel.internal.endpoint.TimerWheelEndpoint;
import dev.timerwheel.internal.observe.TimerWheelMeters;
import dev.timerwheel.operating.Shop.Orders;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.core.env.SystemEnvironmentPropertySource;

@ExtendWith(OutputCaptureExtension.class)
class ReportOnlyTest {

    private static final String PROPERTY = "timer-wheel.timeouts.report-only";

    @Test
    void listedLimitIsCountedAndExplainedAndHasNoOtherEffect(CapturedOutput log) {
        SHOP.withPropertyValues(PROPERTY + "=orders.check-out, Orders.plaec,").run(app -> {
            SimpleMeterRegistry meters = new SimpleMeterRegistry();
            app.getBean(TimerWheelMeters.class).bindTo(meters);

            assertThat(app.getBean(Orders.class).checkOut()).isEqualTo("paid");

            JsonNode entry = entry(app, "Orders.checkOut");
            assertThat(entry.get("reportOnly").booleanValue()).isTrue();
            assertThat(entry.get("exceeded").intValue()).isOne();
            assertThat(entry.get("timeouts").intValue()).isZero();
            assertThat(entry.at("/recentTimeouts/0/waitingOn").textValue()).isEqualTo("http");
            assertThat(meters.get("timerwheel.calls.exceeded")
                            .tag("name", "Orders.checkOut")
                            .functionCounter()
                            .count())
                    .isOne();
            assertThat(entry(app, "Orders.place").get("reportOnly").booleanValue())
                    .isFalse();
            assertThat(log)
                    .contains("Orders.checkOut exceeded its report-only limit: elapsedMillis=750")
                    .contains("lists 'Orders.plaec', but no timeout has that name")
                    .doesNotContain("lists 'orders.check-out'", "lists ''");
        });
    }

    @Test
    void starReachesTemplatesFromTheStartAndBeyondTheThousandthName() {
        SHOP.withPropertyValues(PROPERTY + "=*")
                .withUserConfiguration(Early.class)
                .run(app -> {
                    TimerTemplate timers = app.getBean(TimerTemplate.class);

                    assertThat(app.getBean(Early.class).sawDeadline).isFalse();
                    for (int i = 0; i < 1001; i++) {
                        assertThat(timers.named("name" + i).call(ofMillis(1), Deadline::current))
                                .isEmpty();
                    }
                    assertThat(entry(app, "other").get("calls").intValue()).isPositive();
                    assertThat(timers.call(ofMillis(1), Deadline::current))
                            .as("unnamed")
                            .isPresent();
                });
    }

    @ParameterizedTest
    @CsvSource({
        "TIMERWHEEL_TIMEOUTS_REPORTONLY, Orders.place",
        "TIMER_WHEEL_TIMEOUTS_REPORT_ONLY, 'ORDERS_PLACE,PAYMENTS_CHARGE'",
        "TIMERWHEEL_TIMEOUTS_REPORTONLY_0, Orders.place"
    })
    void environmentVariableWorks(String variable, String value) {
        SHOP.withInitializer(app -> app.getEnvironment()
                        .getPropertySources()
                        .addFirst(
                                new SystemEnvironmentPropertySource("test-systemEnvironment", Map.of(variable, value))))
                .run(app -> assertThat(app.getBean(Orders.class).place(800)).isEqualTo("placed"));
    }

    @ParameterizedTest
    @CsvSource({"=true, Write * for all", "=Orders.*, It takes no patterns", ".Orders.place=true, It takes a list"})
    void whatIsNoListOfNamesStopsStartUp(String rest, String cause) {
        SHOP.withPropertyValues(PROPERTY + rest)
                .run(app -> assertThat(app).getFailure().rootCause().hasMessageContainingAll(PROPERTY, cause));
    }

    @Test
    void timeoutIsLoggedWithoutTheEndpoint(CapturedOutput log) {
        Running.STARTER
                .withBean(VirtualTime.class)
                .withUserConfiguration(Orders.class, Shop.Payments.class)
                .run(app -> {
                    assertThat(app).doesNotHaveBean(TimerWheelEndpoint.class);
                    assertThat(app.getBean(Orders.class).checkOut()).isEqualTo("pay later");
                    assertThat(log)
                            .contains("Orders.checkOut timed out: elapsedMillis=750, limitedBy=Orders.checkOut, "
                                    + "waitingOn=http, spentMillis={jdbc=300, http=440}");
                });
    }

    static class Early {

        final boolean sawDeadline;

        Early(TimerTemplate timers) {
            sawDeadline =
                    timers.named("early").call(ofMillis(1), Deadline::current).isPresent();
        }
    }
}

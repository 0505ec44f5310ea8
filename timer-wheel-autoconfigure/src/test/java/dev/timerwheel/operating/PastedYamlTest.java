package dev.timerwheel.operating;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.timerwheel.Deadline;
import dev.timerwheel.VirtualTime;
import dev.timerwheel.WheelTimeout;
import dev.timerwheel.autoconfigure.TimerWheelAutoConfiguration;
import java.io.IOException;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.env.YamlPropertySourceLoader;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.core.env.PropertySource;
import org.springframework.core.io.ByteArrayResource;

/** YAML as it comes from a web page. In these texts a tilde stands for a non-breaking space. */
@ExtendWith(OutputCaptureExtension.class)
class PastedYamlTest {

    static class Quotes {

        @WheelTimeout(name = "quote", value = "250ms")
        long limitMillis() {
            return Deadline.current().orElseThrow().remaining().toMillis();
        }
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "timer-wheel:\n  timeouts:\n    limit:\n      quote~: 2s",
                "timer-wheel:\n  timeouts:\n    limit~:\n      quote: 2s",
                "timer-wheel:\n  timeouts~:\n    limit:\n      quote: 2s",
                "timer-wheel~:\n  timeouts:\n    limit:\n      quote: 2s",
                "timer-wheel.timeouts.limit.quote: ~2~s~"
            })
    void limitHoldsWhereYamlStillSeesAKey(String yaml, CapturedOutput log) throws IOException {
        with(yaml)
                .run(app -> assertThat(app.getBean(Quotes.class).limitMillis()).isEqualTo(2000));
        assertThat(log).doesNotContain("has no effect");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "timer-wheel:\n  timeouts:\n    limit.quote:~2s",
                "timer-wheel:\n  timeouts:\n    limit.quote:2s",
                "timer-wheel:\n  timeouts.limit.quote:~2s"
            })
    void keyThatYamlTakesForTextIsWarnedOf(String yaml, CapturedOutput log) throws IOException {
        with(yaml)
                .run(app -> assertThat(app.getBean(Quotes.class).limitMillis()).isEqualTo(250));
        assertThat(log).contains("timer-wheel.timeouts.limit.quote has no effect: YAML needs a plain space");
    }

    @ParameterizedTest
    @ValueSource(strings = {"limit", "mode"})
    void textInPlaceOfAMapStopsStartUp(String map) throws IOException {
        with("timer-wheel:\n  timeouts:\n    " + map + ":\n      quote:~2s")
                .run(app -> assertThat(app).getFailure().hasStackTraceContaining("timer-wheel.timeouts." + map));
    }

    private static ApplicationContextRunner with(String yaml) throws IOException {
        byte[] text = yaml.replace('~', '\u00a0').getBytes(UTF_8);
        PropertySource<?> file = new YamlPropertySourceLoader()
                .load("yaml", new ByteArrayResource(text))
                .get(0);
        return new ApplicationContextRunner()
                .withConfiguration(AutoConfigurations.of(TimerWheelAutoConfiguration.class))
                .withInitializer(
                        app -> app.getEnvironment().getPropertySources().addFirst(file))
                .withBean(VirtualTime.class)
                .withUserConfiguration(Quotes.class);
    }
}

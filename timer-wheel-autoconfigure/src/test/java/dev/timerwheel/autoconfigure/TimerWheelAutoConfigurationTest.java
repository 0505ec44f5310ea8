package dev.timerwheel.autoconfigure;

import static java.time.Duration.ZERO;
import static java.time.Duration.ofHours;
import static org.assertj.core.api.Assertions.assertThat;

import dev.timerwheel.TimerHandle;
import dev.timerwheel.TimerTemplate;
import dev.timerwheel.TimerWheel;
import dev.timerwheel.VirtualTime;
import dev.timerwheel.internal.WheelInternals;
import java.time.Clock;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;

class TimerWheelAutoConfigurationTest {

    private final ApplicationContextRunner runner =
            new ApplicationContextRunner().withConfiguration(AutoConfigurations.of(TimerWheelAutoConfiguration.class));

    @Test
    void providesAWheelAndATemplateButNoExecutorOrClock() {
        runner.run(context -> {
            assertThat(context).hasSingleBean(TimerTemplate.class);
            assertThat(context).doesNotHaveBean(Executor.class).doesNotHaveBean(Clock.class);
            assertThat(WheelInternals.of(context.getBean(TimerWheel.class)).loops())
                    .isEqualTo(Math.min(16, Runtime.getRuntime().availableProcessors()));
        });
    }

    @ParameterizedTest
    @ValueSource(strings = {"false", "FALSE", "off", "no"})
    void canBeTurnedOff(String off) {
        runner.withPropertyValues("timer-wheel.enabled=" + off)
                .run(context -> assertThat(context).hasNotFailed().doesNotHaveBean(TimerWheel.class));
    }

    @Test
    void propertiesReachTheWheel() {
        runner.withPropertyValues("timer-wheel.loops=3", "timer-wheel.lowres-resolution=1s")
                .run(context -> {
                    WheelInternals wheel = WheelInternals.of(context.getBean(TimerWheel.class));
                    assertThat(wheel.loops()).isEqualTo(3);
                    assertThat(wheel.context(0).lowres().resolutionMillis()).isEqualTo(1000);
                });
    }

    @ParameterizedTest
    @CsvSource({
        "enabled, flase",
        "loops, 0",
        "loops, many",
        "max-pending-per-loop, -1",
        "callback-threads, 0",
        "lowres-resolution, 0ms",
        "lowres-resolution, soon",
        "timeouts.abandon-threads, 0"
    })
    void invalidPropertyStopsStartUpByName(String property, String value) {
        runner.withPropertyValues("timer-wheel." + property + "=" + value)
                .run(context -> assertThat(context).getFailure().hasStackTraceContaining("timer-wheel." + property));
    }

    @Test
    void backsOffForTheUsersOwnBeans() {
        TimerWheel wheel = TimerWheel.builder().build();
        TimerTemplate template = new TimerTemplate(wheel);
        runner.withBean("myWheel", TimerWheel.class, () -> wheel)
                .withBean("myTemplate", TimerTemplate.class, () -> template)
                .run(context -> {
                    assertThat(context).getBean(TimerWheel.class).isSameAs(wheel);
                    assertThat(context).getBean(TimerTemplate.class).isSameAs(template);
                });
    }

    @Test
    void timersSurviveStopAndStartAndEndWithTheContext() {
        runner.withBean(VirtualTime.class).run(context -> {
            TimerTemplate timers = context.getBean(TimerTemplate.class);
            VirtualTime time = context.getBean(VirtualTime.class);
            TimerHandle soon = timers.schedule(ofHours(1), () -> {});
            TimerHandle later = timers.schedule(ofHours(2), () -> {});

            context.stop();
            time.advance(ofHours(1));
            assertThat(soon.isElapsed()).isFalse();
            context.start();
            time.advance(ZERO);
            assertThat(soon.isElapsed()).isTrue();

            context.close();
            assertThat(later.isCancelled()).isTrue();
        });
    }

    @Test
    void timerArmedWhileBeansAreStillBeingMadeFires() {
        runner.withBean(Eager.class).run(context -> assertThat(context).hasNotFailed());
    }

    @Test
    void callbacksUseVirtualThreadsWhereTheyAreAskedForAndExist() {
        runner.withPropertyValues("spring.threads.virtual.enabled=true").run(context -> {
            CompletableFuture<String> thread = new CompletableFuture<>();
            context.getBean(TimerTemplate.class)
                    .schedule(ZERO, () -> thread.complete(Thread.currentThread().toString()));

            assertThat(thread.get(30, TimeUnit.SECONDS))
                    .contains("timer-wheel-callback-")
                    .startsWith(Runtime.version().feature() >= 21 ? "VirtualThread" : "Thread");
        });
    }

    static final class Eager {
        Eager(TimerTemplate timers) throws Exception {
            timers.after(ZERO).get(30, TimeUnit.SECONDS);
        }
    }
}

package dev.timerwheel.internal.method;

import dev.timerwheel.TimerWheel;
import dev.timerwheel.VirtualTime;
import dev.timerwheel.autoconfigure.TimerWheelAutoConfiguration;
import dev.timerwheel.internal.WheelInternals;
import dev.timerwheel.internal.call.CallStats;
import dev.timerwheel.internal.call.Outcome;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.extension.AfterAllCallback;
import org.junit.jupiter.api.extension.BeforeEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.slf4j.MDC;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.autoconfigure.aop.AopAutoConfiguration;
import org.springframework.boot.context.annotation.Configurations;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.boot.test.util.TestPropertyValues;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.AnnotationConfigApplicationContext;

/** An application context with the aspect that the tests of one class share, and the calls that it has counted. */
final class App implements BeforeEachCallback, AfterAllCallback {

    private static final AutoConfigurations ASPECT =
            AutoConfigurations.of(AopAutoConfiguration.class, TimerWheelAutoConfiguration.class);

    private final AnnotationConfigApplicationContext context = new AnnotationConfigApplicationContext();
    private final List<Counted> counted = new CopyOnWriteArrayList<>();

    App(Class<?>... beans) {
        context.register(beans);
    }

    /** For tests that need a context of their own. It runs on virtual time. */
    static ApplicationContextRunner runner(Class<?>... beans) {
        return new ApplicationContextRunner()
                .withConfiguration(ASPECT)
                .withBean(VirtualTime.class)
                .withUserConfiguration(beans);
    }

    static CallStats stats(ApplicationContext context, String name) {
        return WheelInternals.of(context.getBean(TimerWheel.class)).guard().calls().all().stream()
                .filter(stats -> stats.name().equals(name))
                .findFirst()
                .orElseThrow(() -> new AssertionError("No timeout is named " + name));
    }

    App with(String... properties) {
        TestPropertyValues.of(properties).applyTo(context);
        return this;
    }

    @Override
    public void beforeEach(ExtensionContext test) {
        if (!context.isActive()) {
            context.register(Configurations.getClasses(ASPECT));
            context.refresh();
            WheelInternals.of(bean(TimerWheel.class))
                    .guard()
                    .calls()
                    .subscribe(
                            stats -> (outcome, nanos, nowNanos) -> counted.add(new Counted(outcome, MDC.get("user"))));
        }
        counted.clear();
    }

    @Override
    public void afterAll(ExtensionContext test) {
        context.close();
    }

    <T> T bean(Class<T> type) {
        return context.getBean(type);
    }

    void advance(long millis) {
        bean(VirtualTime.class).advance(Duration.ofMillis(millis));
    }

    long pending() {
        return bean(TimerWheel.class).pending();
    }

    CallStats stats(String name) {
        return stats(context, name);
    }

    /** Returns how the calls of this test ended, in order. */
    List<Outcome> outcomes() {
        return counted.stream().map(Counted::outcome).toList();
    }

    /** Returns the MDC's user at the time that each call was counted. */
    List<String> countedUsers() {
        return counted.stream().map(Counted::user).toList();
    }

    private record Counted(Outcome outcome, String user) {}
}

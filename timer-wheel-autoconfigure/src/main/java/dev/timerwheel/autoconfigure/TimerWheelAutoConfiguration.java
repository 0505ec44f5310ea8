package dev.timerwheel.autoconfigure;

import dev.timerwheel.TimerTemplate;
import dev.timerwheel.TimerWheel;
import dev.timerwheel.VirtualTime;
import dev.timerwheel.internal.WheelInternals;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.context.properties.EnableConfigurationProperties;
import org.springframework.boot.context.properties.source.InvalidConfigurationPropertyValueException;
import org.springframework.boot.system.JavaVersion;
import org.springframework.context.annotation.Bean;
import org.springframework.core.env.Environment;
import org.springframework.core.task.VirtualThreadTaskExecutor;

/** Internal. Provides the {@link TimerWheel} and a {@link TimerTemplate} on it. */
@AutoConfiguration
@ConditionalOnSwitch(value = "timer-wheel.enabled", byDefault = true)
@EnableConfigurationProperties({TimerWheelProperties.class, TimeoutProperties.class})
public final class TimerWheelAutoConfiguration {

    TimerWheelAutoConfiguration() {}

    @Bean
    @ConditionalOnMissingBean
    TimerWheel timerWheel(
            TimerWheelProperties properties,
            TimeoutProperties timeouts,
            ObjectProvider<VirtualTime> virtualTime,
            Environment environment) {
        TimerWheel.Builder builder = TimerWheel.builder();
        set("loops", properties.loops(), builder::loops);
        set("max-pending-per-loop", properties.maxPendingPerLoop(), builder::maxPendingPerLoop);
        set("callback-threads", properties.callbackThreads(), builder::callbackThreads);
        set("lowres-resolution", properties.lowresResolution(), builder::lowresResolution);
        set("cleanup-grace", properties.cleanupGrace(), builder::cleanupGrace);
        set("timeouts.abandon-threads", timeouts.abandonThreads(), builder::abandonThreads);
        virtualTime.ifAvailable(builder::virtualTime);
        // Boot's own test for this, Threading, is in different packages in Boot 3 and 4.
        if (environment.getProperty("spring.threads.virtual.enabled", boolean.class, false)
                && JavaVersion.getJavaVersion().isEqualOrNewerThan(JavaVersion.TWENTY_ONE)) {
            WheelInternals.threadPerCallback(
                    builder, new VirtualThreadTaskExecutor("timer-wheel-callback-").getVirtualThreadFactory());
        }
        return builder.build();
    }

    @Bean
    @ConditionalOnMissingBean
    TimerTemplate timerTemplate(TimerWheel wheel) {
        return new TimerTemplate(wheel);
    }

    @Bean
    TimerWheelLifecycle timerWheelLifecycle(TimerWheel wheel) {
        return new TimerWheelLifecycle(wheel);
    }

    /** Passes a property to the builder, whose objection then names the property. */
    private static <T> void set(String property, @Nullable T value, Consumer<T> setter) {
        if (value != null) {
            try {
                setter.accept(value);
            } catch (IllegalArgumentException e) {
                throw new InvalidConfigurationPropertyValueException("timer-wheel." + property, value, e.getMessage());
            }
        }
    }
}

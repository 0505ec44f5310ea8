package dev.timerwheel.autoconfigure;

import org.springframework.boot.autoconfigure.AutoConfiguration;

/** Internal. Provides durable timers. */
@AutoConfiguration(after = TimerWheelAutoConfiguration.class)
@ConditionalOnSwitch(value = "timer-wheel.enabled", byDefault = true)
public final class TimerWheelDurableAutoConfiguration {

    TimerWheelDurableAutoConfiguration() {}
}

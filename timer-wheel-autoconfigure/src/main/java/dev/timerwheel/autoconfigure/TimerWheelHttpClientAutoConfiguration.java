package dev.timerwheel.autoconfigure;

import org.springframework.boot.autoconfigure.AutoConfiguration;

/** Internal. Carries deadlines to HTTP clients. */
@AutoConfiguration(after = TimerWheelAutoConfiguration.class)
@ConditionalOnSwitch(value = "timer-wheel.enabled", byDefault = true)
public final class TimerWheelHttpClientAutoConfiguration {

    TimerWheelHttpClientAutoConfiguration() {}
}

package dev.timerwheel.autoconfigure;

import org.springframework.boot.autoconfigure.AutoConfiguration;

/** Internal. Carries deadlines to R2DBC. */
@AutoConfiguration(after = TimerWheelAutoConfiguration.class)
@ConditionalOnSwitch(value = "timer-wheel.enabled", byDefault = true)
public final class TimerWheelR2dbcAutoConfiguration {

    TimerWheelR2dbcAutoConfiguration() {}
}

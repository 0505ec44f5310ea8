package dev.timerwheel.autoconfigure;

import org.springframework.boot.autoconfigure.AutoConfiguration;

/** Internal. Serves the console. */
@AutoConfiguration(after = TimerWheelAutoConfiguration.class)
@ConditionalOnSwitch(value = "timer-wheel.enabled", byDefault = true)
public final class TimerWheelConsoleAutoConfiguration {

    TimerWheelConsoleAutoConfiguration() {}
}

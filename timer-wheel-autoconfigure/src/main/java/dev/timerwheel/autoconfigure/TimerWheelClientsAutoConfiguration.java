package dev.timerwheel.autoconfigure;

import org.springframework.boot.autoconfigure.AutoConfiguration;

/** Internal. Reports which clients a deadline reaches. */
@AutoConfiguration(after = TimerWheelAutoConfiguration.class)
@ConditionalOnSwitch(value = "timer-wheel.enabled", byDefault = true)
public final class TimerWheelClientsAutoConfiguration {

    TimerWheelClientsAutoConfiguration() {}
}

package dev.timerwheel.internal.scheduling;

import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.bind.DefaultValue;

/**
 * The properties of scheduled jobs.
 *
 * @param enabled Whether methods annotated with Scheduled run on the wheel when they name no scheduler. On virtual
 *     time they do unless this is set to false.
 */
@ConfigurationProperties("timer-wheel.scheduling")
record SchedulingProperties(@DefaultValue("false") boolean enabled) {}

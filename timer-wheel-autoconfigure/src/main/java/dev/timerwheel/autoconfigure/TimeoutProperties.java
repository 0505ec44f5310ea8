package dev.timerwheel.autoconfigure;

import java.util.List;
import java.util.Map;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.bind.DefaultValue;

/**
 * The properties of timed calls.
 *
 * @param enabled Whether to guard methods annotated with WheelTimeout. When off they run without a limit, for example
 *     in a debugger.
 * @param limit Limits that override the annotations of these names, such as '2s'. The limit 'none' lifts one.
 * @param mode Modes that override the annotations of these names: 'interrupt', 'cooperative' or 'abandon'.
 * @param reportOnly Names whose limits are only measured and never enforced, or '*' for all.
 * @param abandonThreads Most bodies that may run at once in the mode 'abandon'. Further calls are refused.
 */
@ConfigurationProperties("timer-wheel.timeouts")
record TimeoutProperties(
        @DefaultValue("true") boolean enabled,
        @DefaultValue Map<String, String> limit,
        @DefaultValue Map<String, String> mode,
        @DefaultValue List<String> reportOnly,
        @DefaultValue("64") int abandonThreads) {}

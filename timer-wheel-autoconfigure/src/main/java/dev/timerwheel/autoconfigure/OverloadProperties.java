package dev.timerwheel.autoconfigure;

import java.util.List;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.bind.DefaultValue;

/**
 * The properties of refusing calls under overload.
 *
 * @param enabled Whether a route, method or named template that is offered more calls than it can answer within its
 *     limit refuses the excess.
 * @param exclude Names that are never refused.
 */
@ConfigurationProperties("timer-wheel.overload")
record OverloadProperties(
        @DefaultValue("true") boolean enabled, @DefaultValue List<String> exclude) {}

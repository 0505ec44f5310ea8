package dev.timerwheel.autoconfigure;

import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.bind.DefaultValue;

/**
 * The properties of deadlines over HTTP.
 *
 * @param header Header that carries the remaining whole milliseconds, in outgoing and incoming requests.
 * @param acceptHeader Whether callers may set the deadline of a request with that header.
 * @param sendHeader Whether automatically wired clients send the budget. Turn it off if they call third parties.
 */
@ConfigurationProperties("timer-wheel.web")
record WebDeadlineProperties(
        @DefaultValue("X-Request-Timeout-Ms") String header,
        @DefaultValue("false") boolean acceptHeader,
        @DefaultValue("true") boolean sendHeader) {}

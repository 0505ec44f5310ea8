package dev.timerwheel.autoconfigure;

import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.bind.DefaultValue;

/**
 * The properties of deadlines on SQL statements.
 *
 * @param enabled Whether to cancel a running statement at the deadline, and start none after it. Needs
 *     net.ttddyy:datasource-proxy.
 */
@ConfigurationProperties("timer-wheel.jdbc")
record JdbcDeadlineProperties(@DefaultValue("false") boolean enabled) {}

package dev.timerwheel.internal.client;

import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.bind.DefaultValue;

/**
 * The properties of the switch for clients.
 *
 * @param enabled Whether the deadline of a timed call reaches the application's database, HTTP and other clients. If
 *     unset, start-up warns of the clients that it does not reach.
 * @param exclude Kinds of client to leave alone: jdbc, r2dbc, http, feign, grpc, mongo or redis.
 */
@ConfigurationProperties("timer-wheel.clients")
record ClientsProperties(
        @DefaultValue("false") @Nullable Boolean enabled,
        @DefaultValue Set<ClientKind> exclude) {}

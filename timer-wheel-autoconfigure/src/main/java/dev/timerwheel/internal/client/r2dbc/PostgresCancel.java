package dev.timerwheel.internal.client.r2dbc;

import io.r2dbc.postgresql.api.PostgresqlConnection;
import io.r2dbc.spi.Connection;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;

/** The only class here that needs PostgreSQL's driver. */
final class PostgresCancel {

    private PostgresCancel() {}

    /** Returns what cancels the connection's running statement, or null if it is another driver's. */
    static @Nullable Mono<Void> of(Connection physical) {
        return physical instanceof PostgresqlConnection postgres ? postgres.cancelRequest() : null;
    }
}

package dev.timerwheel.internal.client.r2dbc;

import dev.timerwheel.internal.client.PrivateField;
import io.r2dbc.spi.Connection;
import java.util.Objects;
import org.mariadb.r2dbc.MariadbConnectionConfiguration;
import org.mariadb.r2dbc.MariadbConnectionFactory;
import org.mariadb.r2dbc.api.MariadbConnection;
import reactor.core.publisher.Mono;

/**
 * Ends the statement of a connection that has been dropped. MariaDB would run it on with all of its locks, and the pool's
 * replacements would use up the server's connections. The driver has no cancel, so this does what a JDBC driver does.
 */
final class MariaDbKill {

    static final PrivateField<MariadbConnectionConfiguration> CONFIGURATION = new PrivateField<>(
            "org.mariadb.r2dbc.MariadbConnection", "configuration", MariadbConnectionConfiguration.class);

    private MariaDbKill() {}

    /** Does nothing for another driver's connection. */
    static Mono<Void> statementOf(Connection dropped) {
        return Mono.justOrEmpty(CONFIGURATION.get(dropped))
                .flatMap(configuration -> Mono.usingWhen(
                        MariadbConnectionFactory.from(configuration).create(),
                        killer -> kill((MariadbConnection) dropped, killer),
                        MariadbConnection::close));
    }

    /** On another server of the URL, the same number is a stranger's. */
    private static Mono<Void> kill(MariadbConnection victim, MariadbConnection killer) {
        if (!Objects.equals(victim.getHost(), killer.getHost()) || victim.getPort() != killer.getPort()) {
            return Mono.empty();
        }
        return killer.createStatement("KILL QUERY " + victim.getThreadId())
                .execute()
                .flatMap(result -> result.getRowsUpdated())
                .then();
    }
}

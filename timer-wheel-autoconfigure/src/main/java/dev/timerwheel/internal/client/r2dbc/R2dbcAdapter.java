package dev.timerwheel.internal.client.r2dbc;

import dev.timerwheel.internal.client.ClientAdapter;
import dev.timerwheel.internal.client.ClientKind;
import dev.timerwheel.internal.client.SameClassProxy;
import dev.timerwheel.internal.reactor.CallContext;
import dev.timerwheel.internal.reactor.Origin;
import dev.timerwheel.internal.reactor.WaitSubscriber;
import dev.timerwheel.internal.tx.WatchedResource;
import io.r2dbc.spi.Connection;
import io.r2dbc.spi.ConnectionFactory;
import java.time.Duration;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import reactor.core.publisher.Mono;

/** Makes each {@link ConnectionFactory} bean, and the connections that it gives out, heed deadlines. */
final class R2dbcAdapter extends ClientAdapter<ConnectionFactory> {

    private static final String RUNS_ON =
            "This driver cannot cancel. The connection is dropped, and the server may run the statement to its end";

    private final Duration commitGrace;

    R2dbcAdapter(Duration commitGrace) {
        super(ClientKind.R2DBC, ConnectionFactory.class);
        this.commitGrace = commitGrace;
    }

    @Override
    protected Object adapt(ConnectionFactory factory) {
        return SameClassProxy.of(
                factory,
                invocation -> {
                    Object result = invocation.proceed();
                    return invocation.getMethod().getName().equals("create")
                                    && result instanceof Publisher<?> connections
                            ? borrow(Mono.from(connections).cast(Connection.class))
                            : result;
                },
                WatchedResource.class);
    }

    @Override
    protected @Nullable String shortfall(ConnectionFactory factory) {
        return switch (databaseOf(factory)) {
            case "PostgreSQL" -> null;
            case "MariaDB" -> Session.MARIADB ? MariaDbKill.CONFIGURATION.whyMissing() : RUNS_ON;
            case "H2" -> "H2 runs a statement on the subscribing thread, which is not released until it ends";
            default -> RUNS_ON;
        };
    }

    /** A connection that comes too late is given back. */
    private Mono<Connection> borrow(Mono<Connection> source) {
        return Mono.deferContextual(context -> {
            Origin borrower = CallContext.originIn(context, Origin.here());
            Mono<Connection> guarded = source.map(lent -> GuardedConnection.wrap(lent, borrower, commitGrace));
            if (!borrower.isTimed()) {
                return guarded;
            }
            return WaitSubscriber.mono(borrower, "pool", wait -> {
                        wait.check();
                        return guarded;
                    })
                    .doOnDiscard(
                            Connection.class,
                            late -> Mono.from(late.close()).onErrorComplete().subscribe());
        });
    }

    private static String databaseOf(ConnectionFactory factory) {
        try {
            return factory.getMetadata().getName();
        } catch (RuntimeException routingWithoutDefault) {
            return "";
        }
    }
}

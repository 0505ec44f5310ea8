package dev.timerwheel.internal.client.r2dbc;

import io.r2dbc.spi.Connection;
import io.r2dbc.spi.ConnectionFactory;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import reactor.core.publisher.Mono;

/** Internal. Makes a {@link ConnectionFactory}, and the connections that it gives out, heed deadlines. */
public final class ConnectionFactoryAdvice implements MethodInterceptor {

    /** Says which rule the factory cannot meet, or null if it meets all. */
    public static @Nullable String shortfall(@Nullable ConnectionFactory factory) {
        return switch (databaseOf(factory)) {
            case "PostgreSQL" -> null;
            case "H2" -> "H2 runs a statement on the subscribing thread, which is not released until it ends";
            default ->
                "Only PostgreSQL can cancel a statement. Elsewhere the connection is dropped, "
                        + "and the server may run the statement to its end";
        };
    }

    private static String databaseOf(@Nullable ConnectionFactory factory) {
        try {
            return factory == null ? "" : factory.getMetadata().getName();
        } catch (UnsupportedOperationException routingWithoutDefault) {
            return "";
        }
    }

    @Override
    public @Nullable Object invoke(MethodInvocation invocation) throws Throwable {
        Object result = invocation.proceed();
        if (!invocation.getMethod().getName().equals("create") || !(result instanceof Publisher<?> connections)) {
            return result;
        }
        Mono<Connection> source = Mono.from(connections).cast(Connection.class);
        return Mono.fromDirect(SubscribersDeadline.apply(deadline -> {
            Mono<Connection> guarded = source.map(connection -> GuardedConnection.wrap(connection, deadline));
            return deadline == null ? guarded : Borrow.within(deadline, guarded);
        }));
    }
}

package dev.timerwheel.internal.client.mongo;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import com.mongodb.ClientSessionOptions;
import com.mongodb.client.ClientSession;
import com.mongodb.client.MongoDatabase;
import dev.timerwheel.Deadline;
import dev.timerwheel.Wait;
import dev.timerwheel.internal.client.ClientAdapter;
import dev.timerwheel.internal.client.ClientKind;
import dev.timerwheel.internal.client.ConditionalOnClient;
import dev.timerwheel.internal.client.SameClassProxy;
import dev.timerwheel.internal.tx.WatchedResource;
import org.aopalliance.intercept.MethodInterceptor;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.framework.ProxyFactory;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.data.mongodb.MongoDatabaseFactory;

/** Guards the databases and sessions that a {@link MongoDatabaseFactory} gives out. */
@ConditionalOnClass(
        name = {"org.springframework.data.mongodb.MongoDatabaseFactory", "com.mongodb.client.MongoDatabase"})
@ConditionalOnClient(ClientKind.MONGO)
public final class MongoAdapter extends ClientAdapter<MongoDatabaseFactory> {

    private static final String SHORTFALL =
            "Inside a limit, the driver uses the time left in place of socketTimeoutMS, "
                    + "wTimeoutMS and a query's maxTime, and may retry until then. "
                    + "In a transaction that began outside the limit, a running operation is not stopped";

    MongoAdapter() {
        super(ClientKind.MONGO, MongoDatabaseFactory.class);
    }

    @Override
    protected Object adapt(MongoDatabaseFactory factory) {
        DriverTimeout.requireFields();
        return SameClassProxy.of(factory, advice(factory, null), WatchedResource.class);
    }

    @Override
    protected String shortfall(MongoDatabaseFactory factory) {
        return SHORTFALL;
    }

    private static MethodInterceptor advice(MongoDatabaseFactory factory, @Nullable ClientSession session) {
        return invocation -> {
            String name = invocation.getMethod().getName();
            Object argument = invocation.getArguments().length == 1 ? invocation.getArguments()[0] : null;
            if (argument instanceof ClientSessionOptions options && name.matches("(get|with)Session")) {
                argument = start(factory, options);
                if (name.equals("getSession")) {
                    return argument;
                }
            }
            if (argument instanceof ClientSession given && name.equals("withSession")) {
                MongoDatabaseFactory bound = factory.withSession(given);
                ProxyFactory proxy = new ProxyFactory(bound);
                proxy.addAdvice(advice(bound, given));
                return proxy.getProxy(MongoDatabaseFactory.class.getClassLoader());
            }
            Object result = invocation.proceed();
            return result instanceof MongoDatabase database
                    ? new GuardedStore(database, session).as(MongoDatabase.class)
                    : result;
        };
    }

    /** The driver refuses a timeout for one operation of a transaction, but takes one for all from its session. */
    private static ClientSession start(MongoDatabaseFactory factory, ClientSessionOptions options) {
        try (Wait wait = Deadline.waitFor("mongo")) {
            wait.check();
            Long ofSession = options.getDefaultTimeout(MILLISECONDS);
            Long own =
                    ofSession != null ? ofSession : factory.getMongoDatabase().getTimeout(MILLISECONDS);
            Long ours = MongoProxy.timeoutMillis(wait, own, 0);
            ClientSessionOptions limited = ours == null
                    ? options
                    : ClientSessionOptions.builder(options)
                            .defaultTimeout(ours, MILLISECONDS)
                            .build();
            return new GuardedSession(factory.getSession(limited), own).as(ClientSession.class);
        }
    }
}

package dev.timerwheel.internal.client.mongo;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import com.mongodb.ClientSessionOptions;
import com.mongodb.client.ClientSession;
import com.mongodb.client.MongoDatabase;
import dev.timerwheel.Deadline;
import dev.timerwheel.TimeoutMode;
import dev.timerwheel.TimerTemplate;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.framework.ProxyFactory;
import org.springframework.data.mongodb.MongoDatabaseFactory;

/** Internal. Makes the databases and sessions of a {@link MongoDatabaseFactory} heed deadlines. */
public final class DatabaseFactoryAdvice implements MethodInterceptor {

    public static final String SHORTFALL = "Inside a limit, the driver uses the time left in place of socketTimeoutMS, "
            + "wTimeoutMS and a query's maxTime, and may retry until then. "
            + "In a transaction that began outside the limit, a running operation is not stopped";

    private final MongoDatabaseFactory factory;
    private final @Nullable ClientSession session;
    private final TimerTemplate interrupting;

    public DatabaseFactoryAdvice(MongoDatabaseFactory factory, TimerTemplate timers) {
        this(factory, null, timers.withMode(TimeoutMode.INTERRUPT));
    }

    private DatabaseFactoryAdvice(
            MongoDatabaseFactory factory, @Nullable ClientSession session, TimerTemplate interrupting) {
        this.interrupting = interrupting;
        this.factory = factory;
        this.session = session;
    }

    @Override
    public @Nullable Object invoke(MethodInvocation invocation) throws Throwable {
        @Nullable Object[] arguments = invocation.getArguments();
        Object argument = arguments.length == 1 ? arguments[0] : null;
        switch (invocation.getMethod().getName()) {
            case "getSession" -> {
                if (argument instanceof ClientSessionOptions options) {
                    return start(options);
                }
            }
            case "withSession" -> {
                if (argument instanceof ClientSessionOptions options) {
                    return boundTo(start(options));
                }
                if (argument instanceof ClientSession given) {
                    return boundTo(given);
                }
            }
            default -> {}
        }
        Object result = invocation.proceed();
        return result instanceof MongoDatabase database ? Guarded.database(database, session, interrupting) : result;
    }

    private Object boundTo(ClientSession given) {
        MongoDatabaseFactory bound = factory.withSession(given);
        ProxyFactory proxy = new ProxyFactory(bound);
        proxy.addAdvice(new DatabaseFactoryAdvice(bound, given, interrupting));
        return proxy.getProxy(MongoDatabaseFactory.class.getClassLoader());
    }

    /** The driver refuses a timeout for one operation of a transaction, but takes one for all from its session. */
    private ClientSession start(ClientSessionOptions options) {
        Deadline deadline = Deadline.current().orElse(null);
        if (deadline == null) {
            return Guarded.session(factory.getSession(options), interrupting);
        }
        deadline.check();
        Long own = options.getDefaultTimeout(MILLISECONDS);
        long millis = Guarded.timeoutMillis(
                deadline, own != null ? own : factory.getMongoDatabase().getTimeout(MILLISECONDS));
        return Guarded.session(
                factory.getSession(ClientSessionOptions.builder(options)
                        .defaultTimeout(millis, MILLISECONDS)
                        .build()),
                interrupting);
    }
}

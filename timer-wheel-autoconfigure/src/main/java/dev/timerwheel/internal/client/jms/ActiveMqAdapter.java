package dev.timerwheel.internal.client.jms;

import dev.timerwheel.Deadline;
import dev.timerwheel.Wait;
import dev.timerwheel.internal.client.ClientAdapter;
import dev.timerwheel.internal.client.ClientKind;
import dev.timerwheel.internal.client.ConditionalOnClient;
import dev.timerwheel.internal.client.SameClassProxy;
import dev.timerwheel.internal.client.UnreachableException;
import jakarta.jms.Connection;
import jakarta.jms.ConnectionFactory;
import jakarta.jms.JMSConsumer;
import jakarta.jms.JMSContext;
import jakarta.jms.JMSProducer;
import jakarta.jms.MessageConsumer;
import jakarta.jms.MessageProducer;
import jakarta.jms.Session;
import java.util.List;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;

/**
 * ActiveMQ Classic takes an interrupt of a thread that waits for the broker's answer for a failure of the connection, and
 * fails all its sessions. So the interrupt is held, except in the wait for a message, where it is harmless.
 */
@ConditionalOnClass(name = {"org.apache.activemq.ActiveMQConnection", "jakarta.jms.ConnectionFactory"})
@ConditionalOnClient(ClientKind.JMS)
public final class ActiveMqAdapter extends ClientAdapter<ConnectionFactory> {

    private static final String SHORTFALL = "A late message is refused, but a send that has begun is waited for,"
            + " since an interrupt would fail the shared connection. Bound it with ActiveMQ's sendTimeout";

    private static final List<Class<?>> WRAPPED = List.of(
            Connection.class,
            Session.class,
            MessageProducer.class,
            MessageConsumer.class,
            JMSContext.class,
            JMSProducer.class,
            JMSConsumer.class);

    ActiveMqAdapter() {
        super(ClientKind.JMS, ConnectionFactory.class);
    }

    @Override
    protected Object adapt(ConnectionFactory factory) {
        return SameClassProxy.of(factory, ActiveMqAdapter::shield);
    }

    @Override
    protected String shortfall(ConnectionFactory factory) {
        return SHORTFALL;
    }

    private static @Nullable Object shield(MethodInvocation call) throws Throwable {
        String name = call.getMethod().getName();
        if (name.startsWith("receive") || name.startsWith("get")) {
            return call.proceed();
        }
        Object result;
        try (Wait wait = Deadline.waitFor("jms").holdInterrupt()) {
            if (name.equals("send") || name.equals("publish")) {
                wait.check();
                wait.mayTakeEffect();
            } else {
                wait.neverRefuse();
            }
            result = wait.<@Nullable Object, Exception>call(() -> SameClassProxy.proceed(call));
        }
        Class<?> type = call.getMethod().getReturnType();
        return result != null
                        && name.startsWith("create")
                        && WRAPPED.stream().anyMatch(kind -> kind.isAssignableFrom(type))
                ? wrap(result)
                : result;
    }

    /** The application may use another provider too, whose classes may be final. */
    private static Object wrap(Object made) {
        try {
            return SameClassProxy.of(made, ActiveMqAdapter::shield);
        } catch (UnreachableException e) {
            return made;
        }
    }
}

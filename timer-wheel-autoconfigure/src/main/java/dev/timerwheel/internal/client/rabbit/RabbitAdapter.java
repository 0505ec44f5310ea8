package dev.timerwheel.internal.client.rabbit;

import dev.timerwheel.Deadline;
import dev.timerwheel.Wait;
import dev.timerwheel.internal.client.ClientAdapter;
import dev.timerwheel.internal.client.ClientKind;
import dev.timerwheel.internal.client.ConditionalOnClient;
import dev.timerwheel.internal.client.PrivateField;
import dev.timerwheel.internal.client.SameClassProxy;
import java.util.Arrays;
import java.util.regex.Pattern;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.amqp.rabbit.connection.ConnectionFactory;
import org.springframework.amqp.rabbit.connection.ConsumerChannelRegistry;
import org.springframework.amqp.rabbit.connection.RabbitResourceHolder;
import org.springframework.amqp.rabbit.core.BatchingRabbitTemplate;
import org.springframework.amqp.rabbit.core.RabbitTemplate;
import org.springframework.amqp.rabbit.transaction.RabbitTransactionManager;
import org.springframework.aop.ProxyMethodInvocation;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/**
 * Gives each {@link RabbitTemplate} and transaction manager guarded channels, which no interrupt reaches. So the template's
 * own waits, for a reply or between retries, can be interrupted.
 */
@ConditionalOnClass(name = "org.springframework.amqp.rabbit.core.RabbitTemplate")
@ConditionalOnClient(ClientKind.RABBIT)
public final class RabbitAdapter extends ClientAdapter<RabbitTemplate> {

    static final String RABBIT = "rabbit";

    private static final Pattern OPERATION =
            Pattern.compile("(send|convert|correlationConvert|receive).*|execute|invoke");
    private static final Pattern RUNS_CALLBACK = Pattern.compile("receiveAndReply|execute|invoke");

    /** Its setter is final, and so sets the field of the proxy. */
    private static final PrivateField<ConnectionFactory> FACTORY = new PrivateField<>(
            "org.springframework.amqp.rabbit.connection.RabbitAccessor", "connectionFactory", ConnectionFactory.class);

    RabbitAdapter() {
        super(ClientKind.RABBIT, RabbitTemplate.class);
    }

    @Override
    public Object postProcessBeforeInitialization(Object bean, String name) {
        if (bean instanceof RabbitTransactionManager manager && manager.getConnectionFactory() != null) {
            manager.setConnectionFactory(GuardedFactory.wrap(manager.getConnectionFactory()));
        }
        return bean;
    }

    @Override
    protected Object adapt(RabbitTemplate template) {
        PrivateField.require(FACTORY);
        Object proxy = SameClassProxy.despite("setConnectionFactory", template, call -> {
            Object self = ((ProxyMethodInvocation) call).getProxy();
            ConnectionFactory replacement = FACTORY.get(self);
            if (replacement != null) {
                template.setConnectionFactory(replacement);
                guardChannels(template);
                FACTORY.set(self, null);
            }
            return call.getMethod().getName().equals("getConnectionFactory")
                    ? GuardedFactory.unwrap(template.getConnectionFactory())
                    : operate(template, call);
        });
        guardChannels(template);
        return proxy;
    }

    @Override
    protected @Nullable String shortfall(RabbitTemplate template) {
        return GuardedFactory.isGuarded(template.getConnectionFactory())
                ? null
                : "A late message is refused, but one that has begun is waited for, since this template sends the messages"
                        + " of others too, or its connection factory depends on the thread";
    }

    private static void guardChannels(RabbitTemplate template) {
        if (!(template instanceof BatchingRabbitTemplate)) {
            template.setConnectionFactory(GuardedFactory.wrap(template.getConnectionFactory()));
        }
    }

    private static @Nullable Object operate(RabbitTemplate template, MethodInvocation call) throws Throwable {
        String name = call.getMethod().getName();
        if (!OPERATION.matcher(name).matches()) {
            return call.proceed();
        }
        boolean guarded = hasGuardedChannel(template);
        if (guarded
                && (Deadline.current().isEmpty() || RUNS_CALLBACK.matcher(name).matches())) {
            return call.proceed();
        }
        boolean receives = name.startsWith("receive");
        try (Wait wait = Deadline.waitFor(RABBIT).operation(Arrays.asList(call.getArguments()))) {
            wait.check();
            if (guarded) {
                wait.forceInterrupt();
            } else if (!receives) {
                wait.holdInterrupt().mayTakeEffect();
            }
            Object result = wait.<@Nullable Object, Exception>call(() -> SameClassProxy.proceed(call));
            if (receives && result == null) {
                wait.check(); // an interrupted receive says that the queue is empty
            }
            return result;
        }
    }

    /** In a transacted listener the template uses the listener's own channel. */
    private static boolean hasGuardedChannel(RabbitTemplate template) {
        if (!template.isChannelTransacted()) {
            return GuardedFactory.isGuarded(template.getConnectionFactory());
        }
        return TransactionSynchronizationManager.getResource(template.getConnectionFactory())
                        instanceof RabbitResourceHolder bound
                ? GuardedFactory.isGuarded(bound.getChannel())
                : GuardedFactory.isGuarded(template.getConnectionFactory())
                        && ConsumerChannelRegistry.getConsumerChannel() == null;
    }
}

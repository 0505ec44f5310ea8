package dev.timerwheel.internal.client.rabbit;

import static dev.timerwheel.internal.client.rabbit.RabbitAdapter.RABBIT;

import com.rabbitmq.client.Channel;
import dev.timerwheel.Deadline;
import dev.timerwheel.TimedCall;
import dev.timerwheel.Wait;
import dev.timerwheel.internal.client.BrokerSession;
import dev.timerwheel.internal.client.Forwarder;
import java.lang.reflect.Method;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.springframework.amqp.AmqpException;
import org.springframework.amqp.rabbit.connection.CachingConnectionFactory;
import org.springframework.amqp.rabbit.connection.Connection;
import org.springframework.amqp.rabbit.connection.ConnectionFactory;
import org.springframework.amqp.rabbit.connection.ConsumerChannelRegistry;
import org.springframework.amqp.rabbit.connection.PooledChannelConnectionFactory;
import org.springframework.amqp.rabbit.connection.RabbitUtils;
import org.springframework.core.InfrastructureProxy;
import org.springframework.util.ClassUtils;

/**
 * A connection factory as a template sees it. The bean itself cannot be wrapped, since {@code createConnection} is final.
 * As an {@link InfrastructureProxy} it shares the bean's transactions. Thread-safe.
 */
final class GuardedFactory extends Forwarder<ConnectionFactory> {

    private final ConnectionFactory bean;
    private final @Nullable ConnectionFactory forPublishers;

    private GuardedFactory(ConnectionFactory factory, ConnectionFactory bean) {
        super(factory);
        this.bean = bean;
        ConnectionFactory second = factory.getPublisherConnectionFactory();
        this.forPublishers = second == null ? null : wrap(second, bean);
    }

    /** Leaves other kinds of factory alone: they choose a connection or a channel by the thread. */
    static ConnectionFactory wrap(ConnectionFactory bean) {
        return wrap(bean, bean);
    }

    static Object unwrap(ConnectionFactory factory) {
        return isGuarded(factory) ? ((InfrastructureProxy) factory).getWrappedObject() : factory;
    }

    static boolean isGuarded(@Nullable Object factoryOrChannel) {
        return behind(factoryOrChannel) != null;
    }

    /** For an interrupt that is not the deadline's, which the client's methods do not declare. */
    static AmqpException interrupted(InterruptedException cause) {
        Thread.currentThread().interrupt();
        return new AmqpException("Interrupted while waiting for RabbitMQ", cause);
    }

    private static ConnectionFactory wrap(ConnectionFactory factory, ConnectionFactory bean) {
        return factory instanceof CachingConnectionFactory || factory instanceof PooledChannelConnectionFactory
                ? (ConnectionFactory)
                        new GuardedFactory(factory, bean).proxy(ConnectionFactory.class, InfrastructureProxy.class)
                : factory;
    }

    @Override
    protected @Nullable Object handle(Method method, @Nullable Object[] arguments) throws Exception {
        return switch (method.getName()) {
            case "getWrappedObject" -> target;
            case "getPublisherConnectionFactory" -> forPublishers;
            case "createConnection" -> {
                Connection connection = borrow(target::createConnection, RabbitUtils::closeConnection);
                yield new GuardedConnection(connection).proxy(ClassUtils.getAllInterfaces(connection));
            }
            default -> forward(method, arguments);
        };
    }

    /** With helper threads of its own, since it may wait for channels whose steps need theirs. */
    private <T> T borrow(TimedCall<T, RuntimeException> source, Consumer<T> giveBack) {
        try (Wait wait = Deadline.waitFor(RABBIT)) {
            return wait.callElsewhere(this, source, giveBack);
        } catch (InterruptedException e) {
            throw interrupted(e);
        }
    }

    /** One loan of a connection, for one channel. */
    private final class GuardedConnection extends Forwarder<Connection> {

        private final BrokerSession session = new BrokerSession(RABBIT, GuardedFactory.this.target);

        GuardedConnection(Connection connection) {
            super(connection);
        }

        @Override
        protected @Nullable Object handle(Method method, @Nullable Object[] arguments) throws Exception {
            return switch (method.getName()) {
                case "createChannel" -> createChannel(Boolean.TRUE.equals(arguments[0]));
                case "close" ->
                    isShared() ? forward(method, arguments) : session.release(() -> forward(method, arguments));
                default -> forward(method, arguments);
            };
        }

        /** Closing the shared connection does nothing. */
        private boolean isShared() {
            return !(GuardedFactory.this.target instanceof CachingConnectionFactory caching)
                    || caching.getCacheMode() == CachingConnectionFactory.CacheMode.CHANNEL;
        }

        private Object createChannel(boolean transacted) {
            // Spring looks for the listener's channel itself, but does not know us for the listener's factory.
            Channel listeners = transacted ? ConsumerChannelRegistry.getConsumerChannel(bean) : null;
            if (listeners != null) {
                return listeners;
            }
            Channel channel = borrow(() -> target.createChannel(transacted), RabbitUtils::closeChannel);
            if (transacted) {
                session.beginTransaction();
            }
            return new GuardedChannel(channel, session).proxy(ClassUtils.getAllInterfaces(channel));
        }
    }
}

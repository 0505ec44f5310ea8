package dev.timerwheel.internal.client.rabbit;

import com.rabbitmq.client.Channel;
import com.rabbitmq.client.GetResponse;
import dev.timerwheel.Deadline;
import dev.timerwheel.TimedCall;
import dev.timerwheel.Wait;
import dev.timerwheel.WheelTimeoutException;
import dev.timerwheel.internal.client.BrokerSession;
import dev.timerwheel.internal.client.Forwarder;
import java.lang.reflect.Method;
import org.jspecify.annotations.Nullable;
import org.springframework.amqp.rabbit.connection.RabbitUtils;

/**
 * A channel. A write to a blocked broker ignores an interrupt on a platform thread. On a virtual thread the interrupt closes
 * the socket, which all channels share. So each step runs in a {@link BrokerSession}.
 */
final class GuardedChannel extends Forwarder<Channel> {

    private final BrokerSession session;

    /** The deadline may have left it with a consumer, a delivery, or a wait for the confirm of a refused message. */
    private boolean dirty;

    GuardedChannel(Channel channel, BrokerSession session) {
        super(channel);
        this.session = session;
    }

    @Override
    protected @Nullable Object handle(Method method, @Nullable Object[] arguments) throws Exception {
        String name = method.getName();
        TimedCall<@Nullable Object, Exception> step = () -> forward(method, arguments);
        return switch (name) {
            // Spring answers these itself. All others wait for a step that was left behind.
            case "isOpen", "isTransactional", "isConfirmSelected", "isPublisherConfirms", "getTargetChannel" ->
                step.call();
            case "txCommit" -> session.commit(step);
            case "txRollback" -> session.rollback(step);
            case "basicGet" -> get(method, arguments);
            case "basicAck" -> acknowledge(step);
            case "basicCancel" -> {
                dirty |= Deadline.current().filter(Deadline::isExpired).isPresent();
                yield session.release(step);
            }
            case "basicNack", "basicReject", "abort", "removeShutdownListener" -> session.release(step);
            case "removeConfirmListener", "removeReturnListener" -> !Boolean.FALSE.equals(session.release(step));
            case "close" -> close(step);
            default -> call(step, name.equals("basicPublish"));
        };
    }

    private @Nullable Object call(TimedCall<@Nullable Object, Exception> step, boolean writes) throws Exception {
        try (Wait wait = Deadline.waitFor(RabbitAdapter.RABBIT)) {
            if (writes) {
                wait.check();
                session.noteWrite(wait);
            }
            return session.call(wait, step);
        } catch (WheelTimeoutException e) {
            dirty = true;
            throw e;
        } catch (InterruptedException e) {
            dirty = true;
            throw GuardedFactory.interrupted(e);
        }
    }

    /** Acknowledges the message only once the caller has it. One that comes later returns to its queue. */
    private @Nullable Object get(Method method, @Nullable Object[] arguments) throws Exception {
        boolean deferred =
                Boolean.TRUE.equals(arguments[1]) && Deadline.current().isPresent();
        if (deferred) {
            arguments[1] = false;
        }
        Object got = call(() -> forward(method, arguments), false);
        if (deferred && got instanceof GetResponse message) {
            acknowledge(() -> {
                target.basicAck(message.getEnvelope().getDeliveryTag(), false);
                return null;
            });
        }
        return got;
    }

    private @Nullable Object acknowledge(TimedCall<@Nullable Object, Exception> step) throws Exception {
        try (Wait wait = Deadline.waitFor(RabbitAdapter.RABBIT)) {
            session.noteWrite(wait);
        }
        return session.release(step);
    }

    /** Spring keeps the channel for the next user, unless a thread-local flag says otherwise. */
    private @Nullable Object close(TimedCall<@Nullable Object, Exception> step) throws Exception {
        boolean forGood = dirty || RabbitUtils.isPhysicalCloseRequired();
        RabbitUtils.clearPhysicalCloseRequired();
        return session.release(() -> {
            RabbitUtils.setPhysicalCloseRequired(target, forGood);
            try {
                return step.call();
            } finally {
                RabbitUtils.clearPhysicalCloseRequired();
            }
        });
    }
}

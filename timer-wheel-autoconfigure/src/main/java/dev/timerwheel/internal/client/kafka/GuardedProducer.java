package dev.timerwheel.internal.client.kafka;

import dev.timerwheel.Deadline;
import dev.timerwheel.TimedCall;
import dev.timerwheel.Wait;
import dev.timerwheel.WheelTimeoutException;
import dev.timerwheel.internal.client.BrokerSession;
import dev.timerwheel.internal.client.Forwarder;
import java.lang.reflect.Method;
import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import org.apache.kafka.clients.producer.Callback;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.clients.producer.RecordMetadata;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.InterruptException;
import org.jspecify.annotations.Nullable;

/**
 * A producer. Only its own thread touches the network, so an interrupt ends a caller's wait and harms nobody. The exception
 * is {@code close}, which then drops the records of all callers. Thread-safe, unless it is transactional.
 */
final class GuardedProducer extends Forwarder<Producer<Object, Object>> {

    private static final String KAFKA = "kafka";

    private final BrokerSession session;
    private volatile boolean discarded;

    GuardedProducer(Producer<Object, Object> producer, Object owner) {
        super(producer);
        this.session = new BrokerSession(KAFKA, owner);
    }

    @Override
    @SuppressWarnings("unchecked")
    protected @Nullable Object handle(Method method, @Nullable Object[] arguments) throws Exception {
        TimedCall<@Nullable Object, Exception> step = () -> forward(method, arguments);
        return switch (method.getName()) {
            case "send" ->
                send(
                        (ProducerRecord<Object, Object>) arguments[0],
                        arguments.length > 1 ? (Callback) arguments[1] : null);
            case "flush", "partitionsFor", "clientInstanceId" -> await(step, false);
            case "sendOffsetsToTransaction" -> await(step, true);
            case "initTransactions" -> await(() -> initialize(step), false);
            case "beginTransaction" -> {
                session.beginTransaction();
                yield step.call();
            }
            case "commitTransaction" -> session.commit(step);
            case "abortTransaction" -> session.rollback(step);
            case "close" -> discarded ? null : session.release(step);
            default -> step.call();
        };
    }

    private @Nullable Object await(TimedCall<@Nullable Object, Exception> step, boolean writes) throws Exception {
        try (Wait wait = Deadline.waitFor(KAFKA).forceInterrupt()) {
            if (writes) {
                session.noteWrite(wait);
            }
            return wait.call(step);
        }
    }

    /** Spring closes a producer that fails here. It has nothing to flush, so no thread need wait for that. */
    private @Nullable Object initialize(TimedCall<@Nullable Object, Exception> step) throws Exception {
        try {
            return step.call();
        } catch (InterruptException e) {
            discarded = true;
            target.close(Duration.ZERO);
            throw e;
        }
    }

    /** Waits for metadata and for room in the buffer. From there on the record cannot be recalled. */
    private Future<RecordMetadata> send(@Nullable ProducerRecord<Object, Object> record, @Nullable Callback callback) {
        Delivery delivery;
        try (Wait wait = Deadline.waitFor(KAFKA).forceInterrupt().operation(record)) {
            if (!wait.isTimed()) {
                Future<RecordMetadata> sent = target.send(record, callback);
                session.noteWrite(wait);
                return sent;
            }
            delivery = new Delivery(Objects.requireNonNull(record, "record"), callback);
            wait.call(() -> target.send(record, delivery));
            session.noteWrite(wait);
        }
        return delivery.failAtDeadline();
    }

    /** The broker's answer to one record, or the timeout if that comes first, so that even {@code join()} ends. */
    private static final class Delivery implements Callback {

        private final TopicPartition partition;
        private final @Nullable Callback callback;
        private final CompletableFuture<Boolean> decided = new CompletableFuture<>();
        private final CompletableFuture<RecordMetadata> result = new CompletableFuture<>();

        Delivery(ProducerRecord<?, ?> record, @Nullable Callback callback) {
            this.partition = new TopicPartition(
                    record.topic(), Objects.requireNonNullElse(record.partition(), RecordMetadata.UNKNOWN_PARTITION));
            this.callback = callback;
        }

        Future<RecordMetadata> failAtDeadline() {
            if (!decided.isDone()) {
                Wait answer = Deadline.waitFor(KAFKA);
                answer.onExpiry(() -> {
                    try {
                        answer.check();
                    } catch (WheelTimeoutException timeout) {
                        onCompletion(new RecordMetadata(partition, -1, -1, -1, -1, -1), timeout);
                    }
                });
                var unused = decided.thenRun(answer::close);
            }
            return result;
        }

        @Override
        public void onCompletion(RecordMetadata metadata, @Nullable Exception failure) {
            if (!decided.complete(true)) {
                return;
            }
            try {
                if (callback != null) {
                    callback.onCompletion(metadata, failure);
                }
            } finally {
                if (failure == null) {
                    result.complete(metadata);
                } else {
                    result.completeExceptionally(failure);
                }
            }
        }
    }
}

package dev.timerwheel.internal.client.kafka;

import dev.timerwheel.internal.client.ClientAdapter;
import dev.timerwheel.internal.client.ClientKind;
import dev.timerwheel.internal.client.ConditionalOnClient;
import dev.timerwheel.internal.client.UnreachableException;
import org.apache.kafka.clients.producer.Producer;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.kafka.core.ProducerFactory;
import org.springframework.kafka.core.ProducerPostProcessor;

/** Guards the producers that a {@link ProducerFactory} makes. */
@ConditionalOnClass(name = "org.springframework.kafka.core.ProducerFactory")
@ConditionalOnClient(ClientKind.KAFKA)
@SuppressWarnings("rawtypes") // as a class literal is
public final class KafkaAdapter extends ClientAdapter<ProducerFactory> {

    KafkaAdapter() {
        super(ClientKind.KAFKA, ProducerFactory.class);
    }

    @Override
    @SuppressWarnings("unchecked")
    protected Object adapt(ProducerFactory bean) {
        ProducerFactory<Object, Object> factory = bean;
        // A copy of a factory brings the post-processors of its original.
        if (factory.getPostProcessors().stream().noneMatch(Guard.class::isInstance)) {
            factory.addPostProcessor(new Guard());
        }
        if (factory.getPostProcessors().isEmpty()) {
            throw new UnreachableException(factory.getClass().getName() + " takes no post-processor for its producers");
        }
        return factory;
    }

    private static final class Guard implements ProducerPostProcessor<Object, Object> {

        @Override
        @SuppressWarnings("unchecked")
        public Producer<Object, Object> apply(Producer<Object, Object> producer) {
            return (Producer<Object, Object>) new GuardedProducer(producer, this).proxy(Producer.class);
        }
    }
}

package dev.timerwheel.internal.client.http;

import dev.timerwheel.Deadline;
import java.util.Optional;
import org.reactivestreams.Publisher;
import org.reactivestreams.Subscription;
import reactor.core.CoreSubscriber;
import reactor.core.Scannable;
import reactor.core.publisher.Hooks;
import reactor.core.publisher.Operators;
import reactor.util.context.Context;
import reactor.util.context.ContextView;

/**
 * Puts the deadline of a thread that calls {@code block()} into the context of what it waits for, so that a request
 * which begins on another thread finds it. Other subscribers get none, since they may live on long after the call.
 */
final class BlockedCaller implements CoreSubscriber<Object> {

    private final CoreSubscriber<? super Object> blocked;
    private final Context context;

    private BlockedCaller(CoreSubscriber<? super Object> blocked, Deadline deadline) {
        this.blocked = blocked;
        // A key of our own, since Reactor's hook is global and must change nothing for any other reader.
        this.context = blocked.currentContext().put(BlockedCaller.class, deadline);
    }

    static void install() {
        Hooks.onLastOperator(BlockedCaller.class.getName(), BlockedCaller::onSubscribing);
    }

    static Optional<Deadline> deadlineIn(ContextView context) {
        return context.getOrEmpty(BlockedCaller.class);
    }

    private static Publisher<Object> onSubscribing(Publisher<Object> source) {
        Deadline deadline = Deadline.current().orElse(null);
        if (deadline == null) {
            return source;
        }
        return Operators.<Object, Object>liftPublisher((lifted, subscriber) ->
                        blocks(subscriber) ? new BlockedCaller(subscriber, deadline) : subscriber)
                .apply(source);
    }

    /** With automatic context propagation, Reactor has put one subscriber of its own in between. */
    private static boolean blocks(CoreSubscriber<?> subscriber) {
        return !subscriber.currentContext().hasKey(BlockedCaller.class)
                && (isOfBlock(subscriber)
                        || Scannable.from(subscriber).actuals().limit(1).anyMatch(BlockedCaller::isOfBlock));
    }

    private static boolean isOfBlock(Object subscriber) {
        String name = subscriber.getClass().getName();
        return name.startsWith("reactor.core.publisher.Blocking") && name.endsWith("Subscriber");
    }

    @Override
    public Context currentContext() {
        return context;
    }

    @Override
    public void onSubscribe(Subscription subscription) {
        blocked.onSubscribe(subscription);
    }

    @Override
    public void onNext(Object value) {
        blocked.onNext(value);
    }

    @Override
    public void onError(Throwable failure) {
        blocked.onError(failure);
    }

    @Override
    public void onComplete() {
        blocked.onComplete();
    }
}

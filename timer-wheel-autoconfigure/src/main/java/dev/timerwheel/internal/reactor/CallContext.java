package dev.timerwheel.internal.reactor;

import dev.timerwheel.Deadline;
import dev.timerwheel.internal.call.ApiMembers;
import dev.timerwheel.internal.call.Call;
import dev.timerwheel.internal.call.CallStack;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import org.reactivestreams.Subscription;
import reactor.core.CoreSubscriber;
import reactor.core.Scannable;
import reactor.core.publisher.Operators;
import reactor.util.context.Context;
import reactor.util.context.ContextView;

/**
 * How a timed call travels in Reactor's context. A stream's enforced call is there as its {@link Deadline}, which the
 * application may read and set. What the application is not to see is there as an {@link Origin}: a call that is not
 * enforced, and that of a thread in {@code block()}. No other subscriber gets its thread's, since it may live on for long.
 */
public final class CallContext {

    private CallContext() {}

    public static Context put(Context context, Call call) {
        return call.isEnforced()
                ? context.put(Deadline.class, ApiMembers.newDeadline(call, null))
                : context.put(Origin.class, originIn(context, Origin.NONE).in(call));
    }

    /** Returns a context in which work belongs to no timed call. */
    public static Context detach(Context context) {
        return context.delete(Deadline.class).delete(Origin.class);
    }

    /** Returns the innermost call of the context, enforced or not. */
    public static @Nullable Call callIn(ContextView context) {
        return originIn(context, Origin.NONE).call;
    }

    /** Returns the origin that a subscriber's context tells of, and else {@code otherwise}. */
    public static Origin originIn(ContextView context, Origin otherwise) {
        Origin origin =
                context.<Origin>getOrEmpty(Origin.class).filter(Origin::isTimed).orElse(null);
        Deadline deadline = context.getOrDefault(Deadline.class, null);
        if (deadline == null) {
            return origin == null ? otherwise : origin;
        }
        Call enforced = ApiMembers.callOf(deadline);
        boolean insideDeadline = origin != null && origin.call != null && origin.call.enforcing() == enforced;
        Origin known = origin == null ? Origin.NONE : origin;
        return insideDeadline ? known : known.in(enforced);
    }

    /** Has the work upstream belong to this origin, on whichever thread it is subscribed to. */
    public static Context put(Context context, Origin origin) {
        return context.put(Origin.class, origin);
    }

    /** The hook by which a thread that calls {@code block()} hands its call to all that it waits for. */
    static Publisher<Object> followBlockedCaller(Publisher<Object> source) {
        return CallStack.current() == null
                ? source
                : Operators.<Object, Object>liftPublisher((lifted, subscriber) -> blocks(subscriber)
                                ? new ContextSubscriber(
                                        subscriber, put(subscriber.currentContext(), Origin.blockedHere()))
                                : subscriber)
                        .apply(source);
    }

    /** With automatic context propagation, Reactor has put one subscriber of its own in between. */
    private static boolean blocks(CoreSubscriber<?> subscriber) {
        return !subscriber.currentContext().hasKey(Origin.class)
                && (isOfBlock(subscriber)
                        || Scannable.from(subscriber).actuals().limit(1).anyMatch(CallContext::isOfBlock));
    }

    private static boolean isOfBlock(Object subscriber) {
        String name = subscriber.getClass().getName();
        return name.startsWith("reactor.core.publisher.Blocking") && name.endsWith("Subscriber");
    }

    private record ContextSubscriber(CoreSubscriber<? super Object> actual, Context currentContext)
            implements CoreSubscriber<Object> {

        @Override
        public void onSubscribe(Subscription subscription) {
            actual.onSubscribe(subscription);
        }

        @Override
        public void onNext(Object value) {
            actual.onNext(value);
        }

        @Override
        public void onError(Throwable failure) {
            actual.onError(failure);
        }

        @Override
        public void onComplete() {
            actual.onComplete();
        }
    }
}

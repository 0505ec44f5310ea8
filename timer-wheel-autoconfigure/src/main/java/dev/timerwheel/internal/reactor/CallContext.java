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
 * How a timed call travels in Reactor's context. An enforced call is there as its {@link Deadline}, which the application
 * may read and set. Two things are there as an {@link Origin}, which the application does not see: a call that is not
 * enforced, and the call of a thread that waits in {@code block()}.
 *
 * <p>A subscriber inherits its thread's call only if somebody waits for it: that thread in {@code block()}, or Spring MVC
 * for a handler's result. Any other subscriber may live on long after the call.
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

    /** The hook by which a thread hands its call to a stream that it, or Spring MVC for its request, waits for. */
    static Publisher<Object> followWaitingCaller(Publisher<Object> source) {
        Call call = CallStack.current();
        return call == null
                ? source
                : Operators.<Object, Object>liftPublisher((lifted, subscriber) -> follow(call, subscriber))
                        .apply(source);
    }

    /** Returns the subscriber to which one of Reactor's operators signals, or null for anything else. */
    static @Nullable Object actualOf(@Nullable Object operator) {
        return operator instanceof Scannable scannable ? scannable.scanUnsafe(Scannable.Attr.ACTUAL) : null;
    }

    private static CoreSubscriber<? super Object> follow(Call call, CoreSubscriber<? super Object> subscriber) {
        Context context = subscriber.currentContext();
        Object waiter = context.hasKey(Origin.class) ? null : subscriber;
        // Reactor may have put two subscribers of its own in between.
        for (int hops = 0; waiter != null && hops <= 2; hops++) {
            String name = waiter.getClass().getName();
            if (name.startsWith("reactor.core.publisher.Blocking") && name.endsWith("Subscriber")) {
                return new ContextSubscriber(subscriber, put(context, Origin.blockedHere()));
            }
            if (name.endsWith(".ReactiveTypeHandler$DeferredResultSubscriber") && callIn(context) == null) {
                return new ContextSubscriber(subscriber, put(context, call));
            }
            waiter = actualOf(waiter);
        }
        return subscriber;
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

package dev.timerwheel.internal.method;

import dev.timerwheel.TimerTemplate;
import dev.timerwheel.TimerWheel;
import dev.timerwheel.WheelTimeoutException;
import dev.timerwheel.internal.WheelInternals;
import dev.timerwheel.internal.call.Outcome;
import dev.timerwheel.internal.reactor.Coroutines;
import dev.timerwheel.internal.reactor.Flows;
import dev.timerwheel.internal.reactor.TimedSubscriber;
import dev.timerwheel.internal.tx.StreamTransactions;
import java.util.Objects;
import java.util.concurrent.Executor;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import org.springframework.aop.ProxyMethodInvocation;
import org.springframework.util.function.SingletonSupplier;
import reactor.core.CoreSubscriber;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Operators;
import reactor.util.context.Context;
import reactor.util.context.ContextView;

/**
 * A method whose work starts with each subscription. A suspending function is one too: Spring hands it to advice as a
 * cold {@code Mono}, or as a {@code Flux} if it returns a {@code Flow}.
 */
final class PublisherMethod extends TimedMethod {

    // Both are found on first use, since the wheel may itself depend on the bean.
    private final Supplier<TimerWheel> wheel;
    private final Supplier<TimerTemplate> expiryTimers;

    private final Shape shape;
    private final boolean single;

    PublisherMethod(AnnotatedMethod annotated, MethodLimit limits, Supplier<TimerWheel> wheel, Shape shape) {
        super(annotated, limits);
        this.wheel = wheel;
        this.expiryTimers = SingletonSupplier.of(
                () -> new TimerTemplate(wheel.get()).withExecutor(site().guard().expiryExecutor()))::obtain;
        this.shape = shape;
        this.single = shape == Shape.MONO || shape == Shape.SUSPEND;
    }

    @Override
    @Nullable
    Object time(MethodInvocation invocation) throws Throwable {
        // The code that assembles a stream is not timed. It counts as a call only if it yields no stream.
        long startNanos = WheelInternals.of(wheel.get()).nowNanos();
        Outcome outcome = Outcome.ERROR;
        Object returned = null;
        if (shape == Shape.SUSPEND || shape == Shape.SUSPEND_FLOW) {
            ((ProxyMethodInvocation) invocation).setArguments(Coroutines.withDeadlineIn(invocation.getArguments()));
        }
        try {
            returned = invocation.proceed();
            outcome = Outcome.SUCCESS;
        } finally {
            if (returned == null) {
                site().record(outcome, WheelInternals.of(wheel.get()).nowNanos() - startNanos);
            }
        }
        return transform(returned, source -> {
            Publisher<Object> timed = actual -> subscribe(source, Operators.toCoreSubscriber(actual));
            return single ? Mono.fromDirect(timed) : Flux.from(timed);
        });
    }

    @Override
    @Nullable
    Object settle(MethodInvocation invocation) throws Throwable {
        return transform(
                invocation.proceed(),
                source -> single
                        ? Mono.deferContextual(context -> Mono.from(source).doOnTerminate(settlement(context)))
                        : Flux.deferContextual(context -> Flux.from(source).doOnTerminate(settlement(context))));
    }

    @Override
    @Nullable
    Object answer(MethodInvocation invocation, MethodSecurity security) throws Throwable {
        return transform(invocation.proceed(), source -> {
            Flux<Object> answered = Flux.deferContextual(view -> {
                Executor context = callerContext().captureForWorkWith(view);
                return Flux.from(source).onErrorResume(failure -> {
                    Flux<Object> response = Flux.defer(() -> {
                        WheelTimeoutException timeout = answerable(failure);
                        return timeout == null ? Flux.error(failure) : fallBack(invocation, security, timeout, context);
                    });
                    WheelTimeoutException refusal = ownRefusal(failure);
                    return refusal == null
                            ? response
                            : subscriber -> site().answer(refusal, () -> response.subscribe(subscriber));
                });
            });
            return single ? Mono.fromDirect(answered) : answered;
        });
    }

    private void subscribe(Publisher<Object> source, CoreSubscriber<? super Object> actual) {
        Context around = actual.currentContext();
        Executor caller = callerContext().captureWith(around);
        TimedSubscriber subscriber = TimedSubscriber.start(site(), policy(), expiryTimers, actual, single);
        if (subscriber != null) {
            StreamTransactions transactions =
                    new StreamTransactions(subscriber.call(), around, callerContext(), participation);
            subscriber.subscribeTo(
                    source,
                    Context.of(this, new Started(subscriber, transactions)),
                    caller,
                    transactions::checkForUnseen);
        }
    }

    /** Returns what to run when the source ends. It throws if the deadline has won, so that the transaction rolls back. */
    private Runnable settlement(ContextView context) {
        Started started = context.getOrDefault(this, null);
        if (started == null) {
            return () -> {};
        }
        Runnable committing = started.transactions.enter(context);
        return () -> {
            started.subscriber.settle();
            committing.run();
        };
    }

    /** The fallback is both called and subscribed to in the caller's context: its work may be in either. */
    private Publisher<Object> fallBack(
            MethodInvocation invocation, MethodSecurity security, WheelTimeoutException timeout, Executor context) {
        Flux<Object> answer = Flux.defer(() -> {
            try {
                Object returned = callFallback(invocation, security, timeout);
                Objects.requireNonNull(returned, () -> "The fallback of " + annotated.label() + " returned null");
                return shape == Shape.FLOW ? Flows.toPublisher(returned) : publisher(returned);
            } catch (Throwable failure) {
                return Flux.error(failure);
            }
        });
        return subscriber -> context.execute(() -> answer.subscribe(subscriber));
    }

    private @Nullable Object transform(@Nullable Object returned, UnaryOperator<Publisher<Object>> operator) {
        if (returned == null) {
            return null;
        }
        return shape == Shape.FLOW ? Flows.transform(returned, operator) : operator.apply(publisher(returned));
    }

    @SuppressWarnings("unchecked") // elements are only passed on
    private static Publisher<Object> publisher(Object returned) {
        return (Publisher<Object>) returned;
    }

    /** Travels in the context of one subscription's source, from the step that times it to the one that settles it. */
    private record Started(TimedSubscriber subscriber, StreamTransactions transactions) {}
}

package dev.timerwheel.internal.method;

import dev.timerwheel.TimerWheel;
import dev.timerwheel.WheelTimeoutException;
import dev.timerwheel.internal.WheelInternals;
import dev.timerwheel.internal.call.Outcome;
import dev.timerwheel.internal.reactor.DeadlineAccessor;
import java.util.Objects;
import java.util.concurrent.Executor;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import reactor.core.CoreSubscriber;
import reactor.core.publisher.Flux;
import reactor.core.publisher.FluxOperator;
import reactor.core.publisher.Mono;
import reactor.core.publisher.MonoOperator;

/**
 * A method whose work starts with each subscription. A suspending function is one too: Spring hands it to advice as a
 * cold {@code Mono}, or as a {@code Flux} if it returns a {@code Flow}.
 */
final class PublisherMethod extends TimedMethod {

    static {
        DeadlineAccessor.register();
    }

    private final Shape shape;
    private final boolean single;

    PublisherMethod(AnnotatedMethod annotated, MethodLimit limits, Supplier<TimerWheel> wheel, Shape shape) {
        super(annotated, limits, wheel);
        this.shape = shape;
        this.single = shape == Shape.MONO || shape == Shape.SUSPEND;
    }

    @Override
    @Nullable
    Object time(MethodInvocation invocation) throws Throwable {
        // The code that assembles a stream is not timed. It counts as a call only if it yields no stream.
        long startNanos = WheelInternals.of(wheel()).nowNanos();
        Outcome outcome = Outcome.ERROR;
        Object returned = null;
        try {
            returned = invocation.proceed();
            outcome = Outcome.SUCCESS;
        } finally {
            if (returned == null) {
                site().record(outcome, WheelInternals.of(wheel()).nowNanos() - startNanos);
            }
        }
        return transform(
                returned, source -> single ? new TimedMono(Mono.from(source)) : new TimedFlux(Flux.from(source)));
    }

    @Override
    @Nullable
    Object settle(MethodInvocation invocation) throws Throwable {
        return transform(
                invocation.proceed(),
                source -> single
                        ? Mono.deferContextual(
                                context -> Mono.from(source).doOnTerminate(TimedSubscriber.settlement(context, this)))
                        : Flux.deferContextual(
                                context -> Flux.from(source).doOnTerminate(TimedSubscriber.settlement(context, this))));
    }

    @Override
    @Nullable
    Object answer(MethodInvocation invocation) throws Throwable {
        return transform(invocation.proceed(), source -> {
            Flux<Object> answered = Flux.deferContextual(view -> {
                Executor context = callerContext().captureForWorkWith(view);
                return Flux.from(source).onErrorResume(failure -> {
                    WheelTimeoutException timeout = answerable(failure);
                    return timeout == null ? Flux.error(failure) : fallBack(invocation, timeout, context);
                });
            });
            return single ? Mono.fromDirect(answered) : answered;
        });
    }

    /** The fallback is both called and subscribed to in the caller's context: its work may be in either. */
    private Publisher<Object> fallBack(MethodInvocation invocation, WheelTimeoutException timeout, Executor context) {
        Flux<Object> answer = Flux.defer(() -> {
            try {
                Object returned = Objects.requireNonNull(fallback).invoke(invocation, timeout);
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

    private final class TimedMono extends MonoOperator<Object, Object> {

        TimedMono(Mono<Object> source) {
            super(source);
        }

        @Override
        public void subscribe(CoreSubscriber<? super Object> actual) {
            TimedSubscriber.subscribe(PublisherMethod.this, source, actual, true);
        }
    }

    private final class TimedFlux extends FluxOperator<Object, Object> {

        TimedFlux(Flux<Object> source) {
            super(source);
        }

        @Override
        public void subscribe(CoreSubscriber<? super Object> actual) {
            TimedSubscriber.subscribe(PublisherMethod.this, source, actual, false);
        }
    }
}

package dev.timerwheel.internal.server.webflux;

import dev.timerwheel.Deadline;
import dev.timerwheel.TimeoutMode;
import dev.timerwheel.WheelTimeoutException;
import dev.timerwheel.internal.call.Call;
import dev.timerwheel.internal.call.Outcome;
import dev.timerwheel.internal.reactor.CallContext;
import dev.timerwheel.internal.server.Failures;
import dev.timerwheel.internal.server.Problem;
import dev.timerwheel.internal.server.RequestCall;
import io.micrometer.context.ContextSnapshot;
import io.micrometer.context.ContextSnapshotFactory;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Function;
import org.aopalliance.intercept.MethodInterceptor;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import org.springframework.aop.framework.ProxyFactory;
import org.springframework.core.io.buffer.DataBuffer;
import org.springframework.core.io.buffer.DataBufferUtils;
import org.springframework.http.HttpStatusCode;
import org.springframework.http.server.reactive.ServerHttpResponse;
import org.springframework.http.server.reactive.ServerHttpResponseDecorator;
import org.springframework.web.server.ServerWebExchange;
import org.springframework.web.server.ServerWebExchangeDecorator;
import org.springframework.web.server.WebFilterChain;
import org.springframework.web.server.WebSession;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Sinks;
import reactor.util.context.ContextView;

/**
 * Runs the rest of a WebFlux filter chain in one of a request's calls, which ends when the response begins.
 *
 * <p>The deadline and the chain race for the response. If the deadline gets it, the chain is cancelled, and what that
 * was about to write is held back. If the chain gets it, its answer stands even if it is late.
 */
final class TimedExchange extends ServerWebExchangeDecorator implements Call.Caller {

    /** Set once the filters have let the request through. Spelled out, since WebFlux's class need not be there. */
    private static final String HANDLER = "org.springframework.web.reactive.HandlerMapping.bestMatchingHandler";

    private static final ContextSnapshotFactory SNAPSHOTS = ContextSnapshotFactory.builder()
            .captureKeyPredicate(key -> key != Deadline.class)
            .build();

    /** A session's writes see no deadline, and run to their end: a cache passes no cancellation on to its source. */
    private static final MethodInterceptor SHIELD_WRITES = invocation -> {
        Object result = invocation.proceed();
        return result instanceof Mono<?> write
                ? write.contextWrite(CallContext::detach).cache()
                : result;
    };

    private final Call call;
    private final ServerHttpResponse response;
    private final Sinks.Empty<Void> timedOut = Sinks.empty();
    private final AtomicReference<Owner> owner = new AtomicReference<>(Owner.NOBODY);

    private TimedExchange(ServerWebExchange exchange, Call call) {
        super(exchange);
        this.call = call;
        this.response = new TimedResponse(exchange.getResponse());
    }

    /** @param start starts the call, and returns the answer if it is refused */
    static Mono<Void> run(
            RequestCall request,
            Function<RequestCall.Starter, @Nullable Problem> start,
            ServerWebExchange exchange,
            WebFilterChain chain) {
        return Mono.deferContextual(context -> {
            // The threads are shared, and so never interrupted.
            Problem refusal = start.apply((site, policy, waited) ->
                    site.start(policy.with(TimeoutMode.COOPERATIVE), CallContext.callIn(context), waited));
            if (refusal != null) {
                return TimeoutExceptionHandler.send(refusal, exchange);
            }
            Call call = request.innermost();
            return request.isTimed()
                    ? new TimedExchange(exchange, call).race(chain, context)
                    : filterIn(call, chain, exchange).doFinally(signal -> call.complete(Outcome.SUCCESS, null));
        });
    }

    @Override
    public ServerHttpResponse getResponse() {
        return response;
    }

    @Override
    public Mono<WebSession> getSession() {
        return call.isEnforced() ? super.getSession().map(TimedExchange::shield) : super.getSession();
    }

    /** If the application is closing instead, the server decides how long its requests may go on. */
    @Override
    public void fail(Throwable failure) {
        if (failure instanceof WheelTimeoutException && owner.compareAndSet(Owner.NOBODY, Owner.DEADLINE)) {
            call.complete(Outcome.TIMEOUT, failure);
            timedOut.tryEmitError(failure).orThrow();
        }
    }

    private static Mono<Void> filterIn(Call call, WebFilterChain chain, ServerWebExchange exchange) {
        return Mono.defer(() -> chain.filter(exchange)).contextWrite(context -> CallContext.put(context, call));
    }

    private static WebSession shield(WebSession session) {
        ProxyFactory shielded = new ProxyFactory(WebSession.class, SHIELD_WRITES);
        shielded.setTarget(session);
        return (WebSession) shielded.getProxy();
    }

    private Mono<Void> race(WebFilterChain chain, ContextView context) {
        Mono<Void> work =
                filterIn(call, chain, this).onErrorResume(this::failed).then(Mono.defer(this::begin));
        // Second, so that a handler which blocks the server's thread gets to give its late answer.
        Mono<Void> deadline = Mono.defer(() -> {
            ContextSnapshot caller = SNAPSHOTS.captureAll(context);
            call.answerTo(task -> caller.wrap(task).run(), this);
            return timedOut.asMono();
        });
        return Mono.firstWithSignal(work, deadline).doOnCancel(() -> {
            if (owner.compareAndSet(Owner.NOBODY, Owner.CHAIN)) {
                call.complete(Outcome.CANCELLED, null);
            }
        });
    }

    private Mono<Void> failed(Throwable failure) {
        if (!owner.compareAndSet(Owner.NOBODY, Owner.CHAIN)) {
            return owner.get() == Owner.CHAIN ? Mono.error(failure) : Mono.never();
        }
        call.complete(Outcome.ERROR, failure);
        return Mono.error(call.hasTimedOut() && !Failures.hasOwnStatus(failure) ? call.timeout(failure) : failure);
    }

    /** Completes if the chain may write its answer. */
    private Mono<Void> begin() {
        if (!owner.compareAndSet(Owner.NOBODY, Owner.CHAIN)) {
            return owner.get() == Owner.CHAIN ? Mono.empty() : Mono.never();
        }
        HttpStatusCode code = response.getStatusCode();
        int status = code == null ? 200 : code.value();
        call.complete(RequestCall.outcomeOf(status), null);
        // Such as Spring Security's 401 for an authentication that the deadline has stopped.
        boolean filterRefused = status >= 300 && getAttribute(HANDLER) == null;
        return filterRefused && call.hasTimedOut() ? Mono.error(call.timeout(null)) : Mono.empty();
    }

    /** Who has the response. */
    private enum Owner {
        NOBODY,
        CHAIN,
        DEADLINE
    }

    private final class TimedResponse extends ServerHttpResponseDecorator {

        TimedResponse(ServerHttpResponse delegate) {
            super(delegate);
        }

        @Override
        public Mono<Void> writeWith(Publisher<? extends DataBuffer> body) {
            // A Mono stays one, since the server then sends it in one piece.
            return withoutDeadline(inside -> super.writeWith(
                    body instanceof Mono<? extends DataBuffer> whole
                            ? beginningWith(whole).contextWrite(inside)
                            : beginningWith(Flux.from(body)).contextWrite(inside)));
        }

        /** That is how events are sent, and the first may be a long time coming. */
        @Override
        public Mono<Void> writeAndFlushWith(Publisher<? extends Publisher<? extends DataBuffer>> body) {
            return Mono.defer(TimedExchange.this::begin).then(withoutDeadline(inside -> super.writeAndFlushWith(body)));
        }

        @Override
        public Mono<Void> setComplete() {
            return Mono.defer(TimedExchange.this::begin).then(withoutDeadline(inside -> super.setComplete()));
        }

        /** The session is saved as the response commits. Only the source of the body is to see the deadline. */
        private Mono<Void> withoutDeadline(Function<ContextView, Mono<Void>> write) {
            return Mono.deferContextual(
                    inside -> Mono.defer(() -> write.apply(inside)).contextWrite(CallContext::detach));
        }

        private Mono<DataBuffer> beginningWith(Mono<? extends DataBuffer> body) {
            return body.<DataBuffer>flatMap(buffer -> begin().doOnCancel(() -> DataBufferUtils.release(buffer))
                            .doOnError(refused -> DataBufferUtils.release(buffer))
                            .then(Mono.fromSupplier(() -> buffer)))
                    .switchIfEmpty(Mono.defer(TimedExchange.this::begin).then(Mono.empty()));
        }

        private Flux<DataBuffer> beginningWith(Flux<DataBuffer> body) {
            return body.switchOnFirst((first, all) -> first.isOnError() ? all : begin().thenMany(all));
        }
    }
}

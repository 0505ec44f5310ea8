package dev.timerwheel.internal.server;

import dev.timerwheel.Deadline;
import dev.timerwheel.TimeoutMode;
import dev.timerwheel.WheelTimeoutException;
import dev.timerwheel.internal.call.ApiMembers;
import dev.timerwheel.internal.call.Call;
import dev.timerwheel.internal.call.CallSite;
import dev.timerwheel.internal.call.Outcome;
import dev.timerwheel.internal.call.Policy;
import dev.timerwheel.internal.call.Verdict;
import dev.timerwheel.internal.reactor.DeadlineAccessor;
import io.micrometer.context.ContextSnapshot;
import io.micrometer.context.ContextSnapshotFactory;
import java.util.concurrent.RejectedExecutionException;
import java.util.function.Function;
import org.apache.commons.logging.LogFactory;
import org.reactivestreams.Publisher;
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
 * The timed call of one WebFlux request, which ends when the response begins.
 *
 * <p>Whoever finishes the call has the response. If that is the deadline, the rest of the chain is cancelled, and what
 * it was about to write is held back. If it is the chain, its answer stands even if it is late.
 */
final class TimedExchange extends ServerWebExchangeDecorator implements Call.Listener {

    static {
        DeadlineAccessor.register();
    }

    /** Set once the filters have let the request through. Spelled out, since WebFlux's class need not be there. */
    private static final String HANDLER = "org.springframework.web.reactive.HandlerMapping.bestMatchingHandler";

    private static final ContextSnapshotFactory SNAPSHOTS = ContextSnapshotFactory.builder()
            .captureKeyPredicate(key -> key != Deadline.class)
            .build();

    private final CallSite site;
    private final Call call;
    private final ServerHttpResponse response;
    private final Sinks.Empty<Void> timedOut = Sinks.empty();

    private volatile boolean begun;

    private TimedExchange(ServerWebExchange exchange, CallSite site, Call call) {
        super(exchange);
        this.site = site;
        this.call = call;
        this.response = new Response(exchange.getResponse());
    }

    static Mono<Void> run(CallSite site, Policy policy, ServerWebExchange exchange, WebFilterChain chain) {
        return Mono.deferContextual(context -> {
            Deadline around = context.getOrDefault(Deadline.class, null);
            Call call;
            try {
                // The threads are shared, and so never interrupted.
                call = site.open(
                        policy.with(TimeoutMode.COOPERATIVE), around == null ? null : ApiMembers.callOf(around), 0);
            } catch (WheelTimeoutException | RejectedExecutionException spentOrFull) {
                LogFactory.getLog(TimedExchange.class).debug("Refused a request with a deadline", spentOrFull);
                return ReactiveTimeoutHandler.send(Problem.TIMEOUT, exchange.getResponse());
            }
            return new TimedExchange(exchange, site, call).race(chain, context);
        });
    }

    @Override
    public ServerHttpResponse getResponse() {
        return response;
    }

    @Override
    public Mono<WebSession> getSession() {
        return call.isEnforced() ? super.getSession().map(ShieldedWebSession::new) : super.getSession();
    }

    @Override
    public void expired() {
        Verdict verdict = call.lift(Outcome.TIMEOUT, null);
        RuntimeException timeout = verdict == null ? null : verdict.timeout();
        if (timeout != null) {
            site.answer(timeout, () -> timedOut.tryEmitError(timeout).orThrow());
        }
    }

    @Override
    public void dropped(Throwable cause) {
        // The application is closing, and the server decides how long its requests may go on.
    }

    private Mono<Void> race(WebFilterChain chain, ContextView context) {
        Mono<Void> work = Mono.defer(() -> chain.filter(this))
                .contextWrite(inside ->
                        call.isEnforced() ? inside.put(Deadline.class, ApiMembers.newDeadline(call, null)) : inside)
                .onErrorResume(this::failed)
                .then(Mono.defer(this::begin));
        // Second, so that a handler which blocks the server's thread gets to give its late answer.
        Mono<Void> deadline = Mono.defer(() -> {
            ContextSnapshot caller = SNAPSHOTS.captureAll(context);
            call.listen(task -> caller.wrap(task).run(), this);
            return timedOut.asMono();
        });
        return Mono.firstWithSignal(work, deadline).doOnCancel(() -> call.lift(Outcome.CANCELLED, null));
    }

    private Mono<Void> failed(Throwable failure) {
        Verdict verdict = call.lift(Outcome.ERROR, failure);
        if (verdict == null) {
            return begun ? Mono.error(failure) : Mono.never();
        }
        RuntimeException timeout = verdict.timeout();
        return Mono.error(timeout == null || Problem.hasOwnStatus(failure) ? failure : timeout);
    }

    /** Completes if the chain may write its answer. */
    private Mono<Void> begin() {
        if (begun) {
            return Mono.empty();
        }
        HttpStatusCode code = response.getStatusCode();
        int status = code == null ? 200 : code.value();
        Verdict verdict = call.lift(status < 500 ? Outcome.SUCCESS : Outcome.ERROR, null);
        if (verdict == null) {
            return Mono.never();
        }
        begun = true;
        RuntimeException timeout = verdict.timeout();
        // Such as Spring Security's 401 for an authentication that the deadline has stopped.
        boolean misleads = status >= 300 && getAttribute(HANDLER) == null;
        return timeout != null && misleads ? Mono.error(timeout) : Mono.empty();
    }

    private final class Response extends ServerHttpResponseDecorator {

        Response(ServerHttpResponse delegate) {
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
            return Mono.deferContextual(inside ->
                    Mono.defer(() -> write.apply(inside)).contextWrite(context -> context.delete(Deadline.class)));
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

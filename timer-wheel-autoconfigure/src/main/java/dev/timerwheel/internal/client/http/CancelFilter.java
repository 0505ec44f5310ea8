package dev.timerwheel.internal.client.http;

import dev.timerwheel.Deadline;
import org.springframework.core.io.buffer.DataBuffer;
import org.springframework.core.io.buffer.DataBufferUtils;
import org.springframework.web.reactive.function.client.ClientRequest;
import org.springframework.web.reactive.function.client.ClientResponse;
import org.springframework.web.reactive.function.client.ExchangeFilterFunction;
import org.springframework.web.reactive.function.client.ExchangeFunction;
import reactor.core.Disposable;
import reactor.core.Disposables;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Sinks;
import reactor.core.scheduler.Schedulers;

/**
 * The first filter of a {@code WebClient}. It cancels the exchange, or its body, at the deadline of the stream, or else
 * at that of the thread that subscribes or blocks.
 */
final class CancelFilter implements ExchangeFilterFunction {

    @Override
    public Mono<ClientResponse> filter(ClientRequest request, ExchangeFunction next) {
        return Mono.deferContextual(context -> context.<Deadline>getOrEmpty(Deadline.class)
                .or(Deadline::current)
                .or(() -> BlockedCaller.deadlineIn(context))
                .map(deadline -> exchange(request, next, deadline))
                .orElseGet(() -> next.exchange(request)));
    }

    private static Mono<ClientResponse> exchange(ClientRequest request, ExchangeFunction next, Deadline deadline) {
        deadline.check();
        // Jetty aborts when the exchange is cancelled, even after its response, and not when only the body is.
        Disposable.Swap sent = Disposables.swap();
        Mono<ClientResponse> sending = next.exchange(request).doOnSubscribe(exchange -> sent.replace(exchange::cancel));
        return Mono.firstWithSignal(timeout(deadline), sending)
                .map(response -> response.mutate()
                        .body(body -> until(deadline, body, sent))
                        .build())
                .contextWrite(context -> context.put(Deadline.class, deadline));
    }

    private static Flux<DataBuffer> until(Deadline deadline, Flux<DataBuffer> body, Disposable exchange) {
        return Flux.defer(() -> {
                    // This operator would pass an error on without cancelling the body, so the error comes after it.
                    Sinks.Empty<DataBuffer> end = Sinks.empty();
                    return body.doOnComplete(end::tryEmitEmpty)
                            .takeUntilOther(timeout(deadline)
                                    .doOnError(end::tryEmitError)
                                    .doOnError(timeout -> exchange.dispose())
                                    .onErrorComplete())
                            .concatWith(end.asMono());
                })
                .doOnDiscard(DataBuffer.class, DataBufferUtils::release);
    }

    /** Fails at the deadline. For as long as it is subscribed to, the call counts as waiting for HTTP. */
    private static <T> Mono<T> timeout(Deadline deadline) {
        return Mono.create(sink -> {
                    Deadline.Registration wait = deadline.waitingOn(Exchange.WAIT);
                    Deadline.Registration hook = deadline.onExpiry(sink::success);
                    sink.onDispose(() -> {
                        hook.close();
                        wait.close();
                    });
                })
                // The application's operators would otherwise run in the hook, and hold up those of other calls.
                .publishOn(Schedulers.parallel())
                .then(Mono.fromRunnable(deadline::check));
    }
}

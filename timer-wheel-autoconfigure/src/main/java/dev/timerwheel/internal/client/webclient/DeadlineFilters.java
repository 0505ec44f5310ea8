package dev.timerwheel.internal.client.webclient;

import dev.timerwheel.internal.client.BudgetHeader;
import dev.timerwheel.internal.client.HttpMethods;
import dev.timerwheel.internal.client.JettyListeners;
import dev.timerwheel.internal.client.NettyStop;
import dev.timerwheel.internal.reactor.CallContext;
import dev.timerwheel.internal.reactor.Origin;
import dev.timerwheel.internal.reactor.ReactiveWait;
import dev.timerwheel.internal.reactor.WaitSubscriber;
import java.util.List;
import java.util.Optional;
import org.springframework.core.io.buffer.DataBuffer;
import org.springframework.core.io.buffer.DataBufferUtils;
import org.springframework.http.client.reactive.ClientHttpRequest;
import org.springframework.http.client.reactive.JdkClientHttpConnector;
import org.springframework.web.reactive.function.client.ClientRequest;
import org.springframework.web.reactive.function.client.ClientResponse;
import org.springframework.web.reactive.function.client.ExchangeFilterFunction;
import org.springframework.web.reactive.function.client.ExchangeFunction;
import org.springframework.web.reactive.function.client.WebClient;
import reactor.core.Disposable;
import reactor.core.Disposables;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.netty.Connection;
import reactor.netty.http.client.HttpClientRequest;

/** The application's filters may wait, retry or change threads, so one of ours goes on each side of them. */
record DeadlineFilters(BudgetHeader header) {

    private static final String CLIENT = "http";

    WebClient addTo(WebClient client) {
        return client.mutate().apply(this::addTo).build();
    }

    void addTo(WebClient.Builder builder) {
        builder.filters(this::surround);
        if (WebClientAdapter.CONNECTOR.get(builder) instanceof JdkClientHttpConnector jdk
                && StoppableJdkConnector.canCopy(jdk)) {
            builder.clientConnector(new StoppableJdkConnector(jdk));
        }
    }

    private void surround(List<ExchangeFilterFunction> filters) {
        filters.removeIf(filter -> filter instanceof CancelFilter || filter instanceof BudgetFilter);
        filters.add(0, new CancelFilter());
        filters.add(new BudgetFilter(header));
    }

    /** Cancels the exchange, or its body, at the deadline. */
    private record CancelFilter() implements ExchangeFilterFunction {

        @Override
        public Mono<ClientResponse> filter(ClientRequest request, ExchangeFunction next) {
            return Mono.deferContextual(context -> {
                Origin origin = CallContext.originIn(context, Origin.here());
                return origin.isTimed() ? exchange(request, next, origin) : next.exchange(request);
            });
        }

        private static Mono<ClientResponse> exchange(ClientRequest request, ExchangeFunction next, Origin origin) {
            Disposable.Swap sent = Disposables.swap();
            NettyStop netty = new NettyStop();
            Disposable.Composite jdkBodies = Disposables.composite();
            Runnable closeConnection = () -> {
                netty.run();
                jdkBodies.dispose();
            };
            return WaitSubscriber.mono(origin, CLIENT, wait -> {
                        // A body cannot be compared, and clean-up may send another one to the same address.
                        if (!HttpMethods.mayTakeEffect(request.method().name())) {
                            wait.operation(request.url());
                        }
                        wait.check();
                        wait.onExpiry(closeConnection::run);
                        return next.exchange(request)
                                .doOnCancel(() -> runIfLate(wait, jdkBodies::dispose))
                                .doOnSubscribe(exchange -> sent.replace(exchange::cancel))
                                .contextWrite(context -> CallContext.put(context, origin)
                                        .put(BudgetFilter.class, wait)
                                        .put(NettyStop.class, netty)
                                        .put(StoppableJdkConnector.class, jdkBodies));
                    })
                    .doOnCancel(sent::dispose)
                    .map(response -> response.mutate()
                            .body(body -> limit(body, origin, () -> {
                                closeConnection.run();
                                // Jetty aborts when the exchange is cancelled, and not when only the body is.
                                sent.dispose();
                            }))
                            .build());
        }

        private static Flux<DataBuffer> limit(Flux<DataBuffer> body, Origin requester, Runnable stop) {
            return Flux.deferContextual(context -> {
                        Origin reader = CallContext.originIn(context, requester);
                        return !reader.isTimed()
                                ? body
                                : WaitSubscriber.flux(
                                        reader, CLIENT, wait -> body.doOnCancel(() -> runIfLate(wait, stop)));
                    })
                    .doOnDiscard(DataBuffer.class, DataBufferUtils::release)
                    // Reactor would run a decoder's hook as well, and so release the connector's own reference.
                    .contextWrite(context -> context.delete("reactor.onDiscard.local"));
        }

        /** The interrupt can make a blocked caller cancel before the wait's stops have run, which withdraws them. */
        private static void runIfLate(ReactiveWait wait, Runnable stop) {
            if (wait.isLate()) {
                stop.run();
            }
        }
    }

    /** Gives each attempt the budget that is left, and refuses a late one. */
    private record BudgetFilter(BudgetHeader header) implements ExchangeFilterFunction {

        @Override
        public Mono<ClientResponse> filter(ClientRequest request, ExchangeFunction next) {
            return Mono.deferContextual(context -> {
                ReactiveWait wait = context.getOrDefault(BudgetFilter.class, null);
                if (wait == null) {
                    return next.exchange(request);
                }
                wait.check();
                if (HttpMethods.mayTakeEffect(request.method().name())) {
                    wait.mayTakeEffect();
                }
                List<String> given = request.headers().getValuesAsList(header.name());
                Optional<String> millis = wait.budget()
                        .flatMap(left -> header.valueFor(request.url().toString(), left, given));
                BudgetHeader told = millis.isPresent() ? header : BudgetHeader.NONE;
                return next.exchange(ClientRequest.from(request)
                        .headers(headers -> millis.ifPresent(value -> headers.set(header.name(), value)))
                        .httpRequest(sending -> watch(sending, told, context.get(NettyStop.class)))
                        .build());
            });
        }

        /** By name, since most of the libraries are absent. The other connectors have no hook for a redirect. */
        private static void watch(ClientHttpRequest sending, BudgetHeader told, NettyStop netty) {
            switch (sending.getClass().getSimpleName()) {
                case "ReactorClientHttpRequest" -> {
                    // Reactor Netty comes here for each redirect too.
                    HttpClientRequest own = sending.getNativeRequest();
                    netty.watch((Connection) own);
                    if (told.isWithheldFrom(String.valueOf(own.resourceUrl()))) {
                        sending.getHeaders().remove(told.name());
                    }
                }
                case "JettyClientHttpRequest" -> JettyListeners.watch(sending.getNativeRequest(), told);
                default -> {}
            }
        }
    }
}

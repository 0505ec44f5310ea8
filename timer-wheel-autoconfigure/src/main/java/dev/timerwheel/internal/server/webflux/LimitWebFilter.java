package dev.timerwheel.internal.server.webflux;

import dev.timerwheel.internal.Classes;
import dev.timerwheel.internal.reactor.Coroutines;
import dev.timerwheel.internal.server.RequestCall;
import dev.timerwheel.internal.server.RequestLimits;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.context.ApplicationContext;
import org.springframework.core.Ordered;
import org.springframework.http.server.reactive.ServerHttpRequest;
import org.springframework.http.server.reactive.ServerHttpRequestDecorator;
import org.springframework.web.server.ServerWebExchange;
import org.springframework.web.server.WebFilter;
import org.springframework.web.server.WebFilterChain;
import reactor.core.publisher.Mono;
import reactor.netty.http.server.HttpServerRequest;

/** Holds a WebFlux request to its limits. */
record LimitWebFilter(RequestLimits limits, ApplicationContext context) implements WebFilter, Ordered {

    private static final String CALL = RequestCall.class.getName();

    /** What WebFlux starts a suspending handler, filter or router in. */
    private static final String COROUTINE_CONTEXT = "org.springframework.web.server.CoWebFilter.context";

    private static final boolean KOTLIN = Classes.isPresent("kotlinx.coroutines.reactor.ReactorContext");

    private static final boolean NETTY = Classes.isPresent("reactor.netty.http.server.HttpServerRequest");

    static @Nullable RequestCall callOf(ServerWebExchange exchange) {
        return exchange.getAttribute(CALL);
    }

    /** The request has passed Spring Security, and its caller's budget applies from here. */
    static Mono<Void> enterBudget(ServerWebExchange exchange, WebFilterChain chain) {
        RequestCall call = callOf(exchange);
        return call == null || !call.hasBudget()
                ? chain.filter(exchange)
                : TimedExchange.run(call, call::startBudget, exchange, chain);
    }

    /** Well outside Spring Security. */
    @Override
    public int getOrder() {
        return HIGHEST_PRECEDENCE + 100;
    }

    @Override
    public Mono<Void> filter(ServerWebExchange exchange, WebFilterChain chain) {
        ServerHttpRequest request = exchange.getRequest();
        RequestCall call = limits.arrive(
                request.getMethod().name(),
                () -> isOnManagementPort(exchange) ? null : request.getPath().pathWithinApplication(),
                name -> valuesOf(name, request),
                NETTY ? NettyRequests.received(request) : null);
        if (call == null) {
            return chain.filter(exchange);
        }
        exchange.getAttributes().put(CALL, call);
        if (KOTLIN) {
            exchange.getAttributes().compute(COROUTINE_CONTEXT, (key, chosen) -> Coroutines.withDeadline(chosen));
        }
        return TimedExchange.run(call, call::start, exchange, chain);
    }

    /** The methods of {@code Map}, such as {@code get}, are gone from {@code HttpHeaders} in Framework 7. */
    private static List<String> valuesOf(String name, ServerHttpRequest request) {
        return request.getHeaders().headerSet().stream()
                .filter(header -> header.getKey().equalsIgnoreCase(name))
                .flatMap(header -> header.getValue().stream())
                .toList();
    }

    /** The server on that port belongs to a child context, and takes its filters from this one too. */
    private boolean isOnManagementPort(ServerWebExchange exchange) {
        ApplicationContext server = exchange.getApplicationContext();
        return server != null && context.equals(server.getParent());
    }

    /** Loaded only if Reactor Netty is there. */
    private static final class NettyRequests {

        static @Nullable Instant received(ServerHttpRequest request) {
            try {
                return ServerHttpRequestDecorator.<Object>getNativeRequest(request) instanceof HttpServerRequest netty
                        ? netty.timestamp().toInstant()
                        : null;
            } catch (IllegalStateException | IllegalArgumentException mockRequest) {
                return null;
            }
        }
    }
}

package dev.timerwheel.internal.server.webflux;

import dev.timerwheel.internal.Classes;
import dev.timerwheel.internal.server.Failures;
import dev.timerwheel.internal.server.Problem;
import dev.timerwheel.internal.server.RequestLimits;
import org.springframework.core.Ordered;
import org.springframework.http.HttpHeaders;
import org.springframework.http.MediaType;
import org.springframework.http.server.reactive.ServerHttpResponse;
import org.springframework.http.server.reactive.ServerHttpResponseDecorator;
import org.springframework.web.server.ResponseStatusException;
import org.springframework.web.server.ServerWebExchange;
import org.springframework.web.server.WebExceptionHandler;
import reactor.core.publisher.Mono;
import reactor.netty.Connection;

/** Answers a timeout that nothing else in WebFlux has handled. */
record TimeoutExceptionHandler(RequestLimits limits) implements WebExceptionHandler, Ordered {

    private static final boolean NETTY = Classes.isPresent("reactor.netty.Connection");

    /** That of Boot's error page. Equals are asked in order of registration: the user's, this one, then Boot's. */
    @Override
    public int getOrder() {
        return -1;
    }

    @Override
    public Mono<Void> handle(ServerWebExchange exchange, Throwable failure) {
        if (!Failures.isTimeout(failure)) {
            return Mono.error(failure);
        }
        if (exchange.getResponse().isCommitted()) {
            limits.reportCutShort(failure);
            return NETTY ? NettyResponses.cutShort(exchange.getResponse(), failure) : Mono.error(failure);
        }
        return Failures.hasOwnStatus(failure)
                ? Mono.error(failure)
                : send(limits.answer(LimitWebFilter.callOf(exchange), failure), exchange);
    }

    /** Sends the problem in place of whatever an uncommitted response holds, or leaves its status to the error page. */
    static Mono<Void> send(Problem problem, ServerWebExchange exchange) {
        ServerHttpResponse response = exchange.getResponse();
        HttpHeaders headers = response.getHeaders();
        headers.clearContentHeaders();
        headers.setLocation(null);
        // The methods of Map, such as remove, are gone from HttpHeaders in Framework 7.
        headers.headerSet().removeIf(header -> header.getKey().equalsIgnoreCase(HttpHeaders.WWW_AUTHENTICATE));
        if (problem.retryAfter() != null) {
            headers.set(HttpHeaders.RETRY_AFTER, problem.retryAfter());
        }
        if (Problem.isForBrowser(exchange.getRequest().getHeaders().getFirst(HttpHeaders.ACCEPT))) {
            return Mono.error(new ResponseStatusException(problem.status(), problem.detail()));
        }
        byte[] body = problem.json();
        headers.setContentType(MediaType.APPLICATION_PROBLEM_JSON);
        headers.setContentLength(body.length);
        response.setStatusCode(problem.status());
        return response.writeWith(Mono.just(response.bufferFactory().wrap(body)));
    }

    /** Loaded only if Reactor Netty is there. */
    private static final class NettyResponses {

        /** Ends the response without its last chunk. Left to do that themselves, Spring and Netty log errors. */
        static Mono<Void> cutShort(ServerHttpResponse response, Throwable timeout) {
            Object own;
            try {
                own = ServerHttpResponseDecorator.getNativeResponse(response);
            } catch (IllegalArgumentException | IllegalStateException mock) {
                return Mono.error(timeout);
            }
            return own instanceof Connection connection
                    ? Mono.create(closed -> connection.channel().flush().close().addListener(done -> closed.success()))
                    : Mono.error(timeout);
        }
    }
}

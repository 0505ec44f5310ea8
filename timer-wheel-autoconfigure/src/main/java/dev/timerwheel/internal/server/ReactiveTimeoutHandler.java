package dev.timerwheel.internal.server;

import java.nio.charset.StandardCharsets;
import org.springframework.core.Ordered;
import org.springframework.http.HttpHeaders;
import org.springframework.http.MediaType;
import org.springframework.http.server.reactive.ServerHttpResponse;
import org.springframework.util.ClassUtils;
import org.springframework.web.server.ServerWebExchange;
import org.springframework.web.server.WebExceptionHandler;
import reactor.core.publisher.Mono;

/** Internal: answers 503 in WebFlux for a timeout that nothing else handled. */
public final class ReactiveTimeoutHandler implements WebExceptionHandler, Ordered {

    private static final boolean NETTY =
            ClassUtils.isPresent("reactor.netty.Connection", ReactiveTimeoutHandler.class.getClassLoader());

    /** That of Boot's error page. Equals are asked in order of registration: the user's, this one, then Boot's. */
    @Override
    public int getOrder() {
        return -1;
    }

    @Override
    public Mono<Void> handle(ServerWebExchange exchange, Throwable failure) {
        ServerHttpResponse response = exchange.getResponse();
        if (response.isCommitted()) {
            return NETTY && Problem.timeoutIn(failure).isPresent()
                    ? NettyConnection.cutShortFor(failure, response)
                    : Mono.error(failure);
        }
        if (Problem.hasOwnStatus(failure) || !Problem.reportTimeout(failure)) {
            return Mono.error(failure);
        }
        return send(Problem.TIMEOUT, response);
    }

    static Mono<Void> send(Problem problem, ServerHttpResponse response) {
        byte[] body = problem.json().getBytes(StandardCharsets.US_ASCII);
        HttpHeaders headers = response.getHeaders();
        headers.clearContentHeaders();
        headers.setLocation(null);
        // The methods of Map, such as remove, are gone from HttpHeaders in Framework 7.
        headers.headerSet().removeIf(header -> header.getKey().equalsIgnoreCase(HttpHeaders.WWW_AUTHENTICATE));
        headers.setContentType(MediaType.APPLICATION_PROBLEM_JSON);
        headers.setContentLength(body.length);
        response.setStatusCode(problem.status());
        return response.writeWith(Mono.just(response.bufferFactory().wrap(body)));
    }
}

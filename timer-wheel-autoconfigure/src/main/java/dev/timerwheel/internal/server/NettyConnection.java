package dev.timerwheel.internal.server;

import org.springframework.http.server.reactive.ServerHttpResponse;
import org.springframework.http.server.reactive.ServerHttpResponseDecorator;
import reactor.core.publisher.Mono;
import reactor.netty.Connection;

/** Ends a response that has begun without its last chunk. Left to do that themselves, Spring and Netty log errors. */
final class NettyConnection {

    private NettyConnection() {}

    static Mono<Void> cutShortFor(Throwable timeout, ServerHttpResponse response) {
        Object own;
        try {
            own = ServerHttpResponseDecorator.getNativeResponse(response);
        } catch (IllegalArgumentException | IllegalStateException mock) {
            return Mono.error(timeout);
        }
        if (!(own instanceof Connection connection)) {
            return Mono.error(timeout);
        }
        Problem.reportCutShort(timeout);
        return Mono.create(closed -> connection.channel().flush().close().addListener(done -> closed.success()));
    }
}

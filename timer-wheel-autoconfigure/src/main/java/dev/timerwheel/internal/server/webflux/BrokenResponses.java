package dev.timerwheel.internal.server.webflux;

import dev.timerwheel.internal.server.Failures;
import org.springframework.core.Ordered;
import org.springframework.web.reactive.DispatchExceptionHandler;
import org.springframework.web.reactive.HandlerResult;
import org.springframework.web.reactive.HandlerResultHandler;
import org.springframework.web.server.ServerWebExchange;
import reactor.core.publisher.Mono;

/**
 * Passes on a timeout that comes after the response has begun, even if an {@code @ExceptionHandler} takes it. The
 * response would otherwise end like a whole one. It handles no result itself: being asked is its one chance to see them.
 */
final class BrokenResponses implements HandlerResultHandler, Ordered {

    @Override
    public int getOrder() {
        return HIGHEST_PRECEDENCE;
    }

    @Override
    public boolean supports(HandlerResult result) {
        DispatchExceptionHandler handlers = result.getExceptionHandler();
        if (handlers != null) {
            result.setExceptionHandler(
                    (exchange, failure) -> exchange.getResponse().isCommitted() && Failures.isTimeout(failure)
                            ? handlers.handleError(exchange, failure).then(Mono.error(failure))
                            : handlers.handleError(exchange, failure));
        }
        return false;
    }

    @Override
    public Mono<Void> handleResult(ServerWebExchange exchange, HandlerResult result) {
        throw new IllegalStateException("It supports no result");
    }
}

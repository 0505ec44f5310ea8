package dev.timerwheel.internal.endpoint;

import dev.timerwheel.internal.endpoint.ConsolePage.CsrfHeader;
import org.springframework.boot.actuate.endpoint.Access;
import org.springframework.boot.actuate.endpoint.annotation.ReadOperation;
import org.springframework.boot.actuate.endpoint.web.annotation.WebEndpoint;
import org.springframework.security.web.server.csrf.CsrfToken;
import org.springframework.web.server.ServerWebExchange;
import reactor.core.publisher.Mono;

/** The endpoint {@code timerwheelui} in a WebFlux application. */
@WebEndpoint(id = ConsolePage.ID, defaultAccess = Access.READ_ONLY)
public final class ReactiveConsoleEndpoint {

    // Spelled out, so that an application without Spring Security never loads the class.
    private static final String CSRF_TOKEN = "org.springframework.security.web.server.csrf.CsrfToken";

    private final ConsolePage page;

    ReactiveConsoleEndpoint(ConsolePage page) {
        this.page = page;
    }

    @ReadOperation(produces = ConsolePage.HTML)
    public Mono<String> console() {
        // An operation is not given the exchange, but Spring Security puts it in the Reactor context.
        return Mono.deferContextual(
                        context -> Mono.justOrEmpty(context.<ServerWebExchange>getOrEmpty(ServerWebExchange.class)))
                .flatMap(exchange -> exchange.<Mono<Object>>getAttributeOrDefault(CSRF_TOKEN, Mono.empty()))
                .map(ReactiveConsoleEndpoint::header)
                .defaultIfEmpty(CsrfHeader.NONE)
                .map(page::render);
    }

    private static CsrfHeader header(Object attribute) {
        CsrfToken token = (CsrfToken) attribute;
        return new CsrfHeader(token.getHeaderName(), token.getToken());
    }
}

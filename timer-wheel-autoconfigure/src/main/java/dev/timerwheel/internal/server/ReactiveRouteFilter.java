package dev.timerwheel.internal.server;

import org.springframework.context.ApplicationContext;
import org.springframework.core.Ordered;
import org.springframework.http.server.reactive.ServerHttpRequest;
import org.springframework.web.server.ServerWebExchange;
import org.springframework.web.server.WebFilter;
import org.springframework.web.server.WebFilterChain;
import reactor.core.publisher.Mono;

/** Internal: holds a WebFlux request to the limit of its route. */
public final class ReactiveRouteFilter implements WebFilter, Ordered {

    private final Routes routes;
    private final ApplicationContext context;

    public ReactiveRouteFilter(Routes routes, ApplicationContext context) {
        this.routes = routes;
        this.context = context;
    }

    /** Well outside Spring Security. */
    @Override
    public int getOrder() {
        return HIGHEST_PRECEDENCE + 100;
    }

    @Override
    public Mono<Void> filter(ServerWebExchange exchange, WebFilterChain chain) {
        ServerHttpRequest request = exchange.getRequest();
        Routes.Limit limit = routes.isEmpty() || isOnManagementPort(exchange)
                ? null
                : routes.find(request.getMethod().name(), request.getPath().pathWithinApplication());
        return limit == null
                ? chain.filter(exchange)
                : TimedExchange.run(limit.site(), limit.policy(), exchange, chain);
    }

    /** The server on that port belongs to a child context, and takes its filters from this one too. */
    private boolean isOnManagementPort(ServerWebExchange exchange) {
        ApplicationContext server = exchange.getApplicationContext();
        return server != null && context.equals(server.getParent());
    }
}

package dev.timerwheel.web;

import dev.timerwheel.TimerWheel;
import dev.timerwheel.WheelInternals;
import dev.timerwheel.internal.guard.CallSite;
import dev.timerwheel.internal.guard.Policy;
import java.time.Duration;
import java.util.List;
import org.springframework.core.Ordered;
import org.springframework.web.server.ServerWebExchange;
import org.springframework.web.server.WebFilter;
import org.springframework.web.server.WebFilterChain;
import reactor.core.publisher.Mono;

/** Internal: makes the budget in a WebFlux request's header its deadline. */
public final class ReactiveDeadlineFilter implements WebFilter, Ordered {

    private final CallSite site;
    private final String header;

    public ReactiveDeadlineFilter(TimerWheel wheel, String header) {
        this.header = DeadlineHeader.checkName(header);
        this.site = WheelInternals.of(wheel).guard().unmetered(this.header);
    }

    /** Inside Spring Security, so that no client can cut short what that writes. */
    @Override
    public int getOrder() {
        return 0;
    }

    @Override
    public Mono<Void> filter(ServerWebExchange exchange, WebFilterChain chain) {
        List<String> values = exchange.getRequest().getHeaders().getOrEmpty(header);
        if (values.isEmpty()) {
            return chain.filter(exchange);
        }
        Duration budget = DeadlineHeader.parse(String.join(",", values));
        return budget == null
                ? ReactiveTimeoutHandler.send(Problem.malformed(header), exchange.getResponse())
                : TimedExchange.run(site, Policy.of(budget, Policy.Mode.COOPERATIVE), exchange, chain);
    }
}

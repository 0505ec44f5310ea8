package dev.timerwheel.internal.server;

import dev.timerwheel.TimeoutMode;
import dev.timerwheel.TimerWheel;
import dev.timerwheel.internal.WheelInternals;
import dev.timerwheel.internal.call.CallSite;
import dev.timerwheel.internal.call.Policy;
import java.time.Duration;
import java.util.stream.Collectors;
import org.springframework.core.Ordered;
import org.springframework.http.HttpHeaders;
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
        HttpHeaders headers = exchange.getRequest().getHeaders();
        if (headers.getFirst(header) == null) {
            return chain.filter(exchange);
        }
        // The methods of Map, such as get, are gone from HttpHeaders in Framework 7.
        Duration budget = DeadlineHeader.parse(headers.headerSet().stream()
                .filter(each -> each.getKey().equalsIgnoreCase(header))
                .flatMap(each -> each.getValue().stream())
                .collect(Collectors.joining(",")));
        return budget == null
                ? ReactiveTimeoutHandler.send(Problem.malformed(header), exchange.getResponse())
                : TimedExchange.run(site, Policy.of(budget, TimeoutMode.COOPERATIVE), exchange, chain);
    }
}

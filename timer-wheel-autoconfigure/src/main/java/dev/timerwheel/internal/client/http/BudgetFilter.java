package dev.timerwheel.internal.client.http;

import dev.timerwheel.Deadline;
import org.springframework.web.reactive.function.client.ClientRequest;
import org.springframework.web.reactive.function.client.ClientResponse;
import org.springframework.web.reactive.function.client.ExchangeFilterFunction;
import org.springframework.web.reactive.function.client.ExchangeFunction;
import reactor.core.publisher.Mono;

/** The last filter of a {@code WebClient}. It gives each attempt the budget that is left, and refuses a late one. */
record BudgetFilter(BudgetHeader header) implements ExchangeFilterFunction {

    @Override
    public Mono<ClientResponse> filter(ClientRequest request, ExchangeFunction next) {
        return Mono.deferContextual(context -> {
            Deadline deadline = context.getOrDefault(Deadline.class, null);
            if (deadline == null) {
                return next.exchange(request);
            }
            deadline.check();
            return next.exchange(ClientRequest.from(request)
                    .headers(headers -> header.addTo(headers, deadline))
                    .build());
        });
    }
}

package dev.timerwheel.internal.client.feign;

import dev.timerwheel.Deadline;
import dev.timerwheel.Wait;
import dev.timerwheel.internal.client.BudgetHeader;
import dev.timerwheel.internal.client.HttpMethods;
import dev.timerwheel.internal.client.WaitingInputStream;
import feign.Client;
import feign.Request;
import feign.Response;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** A Feign client that heeds the deadline of the thread that calls it. */
final class DeadlineClient implements Client {

    private static final Pattern ORIGIN = Pattern.compile("^\\w+://[^/?#]*");

    final Client own;

    private final FeignTransport transport;
    private final BudgetHeader header;

    DeadlineClient(Client own, BudgetHeader header) {
        this.own = own;
        this.transport = FeignTransport.of(own);
        this.header = header;
    }

    /** A retry may go to another host, and clean-up may put another body to the same path. */
    static Wait waitFor(@Nullable Request request) {
        Wait wait = Deadline.waitFor("feign");
        if (request != null && wait.isLimited()) {
            byte[] body = Objects.requireNonNullElse(request.body(), new byte[0]);
            String pathAndQuery = ORIGIN.matcher(request.url()).replaceFirst("");
            wait.operation(List.of(request.httpMethod(), pathAndQuery, ByteBuffer.wrap(body)));
        }
        return wait;
    }

    @Override
    public Response execute(Request request, Request.Options options) throws IOException {
        Wait wait = waitFor(request);
        boolean bodyIsOpen = false;
        try {
            Request told = wait.budget().map(left -> withBudget(request, left)).orElse(request);
            Client client =
                    wait.isLimited() ? transport.stoppedBy(wait, told == request ? BudgetHeader.NONE : header) : own;
            Response response = wait.call(() -> {
                if (HttpMethods.mayTakeEffect(request.httpMethod().name())) {
                    wait.mayTakeEffect();
                }
                return client.execute(told, options);
            });
            Response.Body body = response.body();
            if (!wait.isTimed() || body == null || body.isRepeatable()) {
                return response;
            }
            InputStream waiting = waiting(body, wait);
            bodyIsOpen = true;
            return response.toBuilder().body(waiting, body.length()).build();
        } finally {
            if (!bodyIsOpen) {
                wait.close();
            }
        }
    }

    private Request withBudget(Request request, Duration left) {
        Map<String, Collection<String>> headers = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
        headers.putAll(request.headers());
        Optional<String> millis = header.valueFor(request.url(), left, headers.getOrDefault(header.name(), List.of()));
        if (millis.isEmpty()) {
            return request;
        }
        headers.put(header.name(), List.of(millis.get()));
        return Request.create(
                request.httpMethod(),
                request.url(),
                headers,
                request.body(),
                request.charset(),
                request.requestTemplate());
    }

    private static InputStream waiting(Response.Body body, Wait wait) throws IOException {
        return new WaitingInputStream(body.asInputStream(), wait) {
            /** Closing may read the rest of the body, so it needs the wait's stops too. */
            @Override
            public void close() throws IOException {
                try (wait) {
                    body.close();
                }
            }
        };
    }
}

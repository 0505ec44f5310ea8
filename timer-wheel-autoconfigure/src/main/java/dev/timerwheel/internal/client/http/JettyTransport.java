package dev.timerwheel.internal.client.http;

import dev.timerwheel.Wait;
import dev.timerwheel.internal.client.BudgetHeader;
import dev.timerwheel.internal.client.PrivateField;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.util.Collections;
import java.util.Set;
import java.util.WeakHashMap;
import org.eclipse.jetty.client.HttpClient;
import org.eclipse.jetty.client.Request;
import org.eclipse.jetty.client.transport.HttpRequest;
import org.jspecify.annotations.Nullable;
import org.springframework.http.client.ClientHttpResponse;

/** Jetty's client is stopped by aborting the request, which ends its redirects and its body too. */
final class JettyTransport extends HookedTransport<HttpRequest> {

    private static final String HEADER = BudgetHeader.class.getName();

    private final PrivateField<HttpClient> clientField =
            new PrivateField<>(HttpRequest.class.getName(), "client", HttpClient.class);
    private final Set<HttpClient> listenedTo = Collections.newSetFromMap(new WeakHashMap<>()); // guarded by this

    JettyTransport() {
        super("JettyClientHttpRequest", "request", HttpRequest.class);
    }

    @Override
    @SuppressWarnings("FutureReturnValueIgnored") // a stop must not wait
    ClientHttpResponse send(DeadlineRequest request, Wait wait, HttpRequest own) throws IOException {
        wait.onExpiry(() -> own.abort(new InterruptedIOException("The deadline has passed")));
        own.getConversation().setAttribute(HEADER, request.header);
        listenForRedirects(clientField.get(own));
        return new DeadlineResponse(request.send(wait), wait);
    }

    /** A redirect has the conversation of its request, but only the client's listeners. */
    private synchronized void listenForRedirects(@Nullable HttpClient client) {
        if (client != null && listenedTo.add(client)) {
            client.getRequestListeners().addQueuedListener(JettyTransport::withholdBudget);
        }
    }

    private static void withholdBudget(Request request) {
        if (request instanceof HttpRequest next
                && next.getConversation().getAttribute(HEADER) instanceof BudgetHeader header
                && header.isWithheldFrom("//" + next.getHost())) {
            next.headers(headers -> headers.remove(header.name()));
        }
    }
}

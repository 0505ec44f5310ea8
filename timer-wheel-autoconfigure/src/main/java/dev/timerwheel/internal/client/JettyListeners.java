package dev.timerwheel.internal.client;

import java.util.Collections;
import java.util.Set;
import java.util.WeakHashMap;
import org.eclipse.jetty.client.HttpClient;
import org.eclipse.jetty.client.Request;
import org.eclipse.jetty.client.transport.HttpRequest;

/**
 * Listens to Jetty's client from its first timed request on, to keep the budget from a public host that it is redirected
 * to, and to give each connection its {@link JettyBuffers}. Thread-safe.
 */
public final class JettyListeners {

    private static final String HEADER = BudgetHeader.class.getName();
    private static final PrivateField<HttpClient> CLIENT =
            new PrivateField<>(HttpRequest.class.getName(), "client", HttpClient.class);
    private static final Set<HttpClient> LISTENED_TO = Collections.newSetFromMap(new WeakHashMap<>());

    private JettyListeners() {}

    /** A redirect has the conversation of its request, but only the client's listeners. */
    public static void watch(HttpRequest request, BudgetHeader header) {
        request.getConversation().setAttribute(HEADER, header);
        HttpClient client = CLIENT.get(request);
        synchronized (LISTENED_TO) {
            if (client != null && LISTENED_TO.add(client)) {
                client.getRequestListeners().addQueuedListener(JettyListeners::withholdBudget);
                client.getRequestListeners().addBeginListener(JettyBuffers::isolate);
            }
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

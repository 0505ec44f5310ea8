package dev.timerwheel.internal.server;

import dev.timerwheel.Deadline;
import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpRequest;
import org.springframework.http.HttpStatusCode;
import org.springframework.http.client.ClientHttpRequestExecution;
import org.springframework.http.client.ClientHttpResponse;

/** One outgoing request under a deadline. It keeps the hooks that abort the request until its response is closed. */
final class Exchange {

    // Only a request factory sees the client's own request, and only an interceptor sees the response being closed.
    // The interceptor calls the factory on its own thread, with nothing in between to carry an argument.
    private static final ThreadLocal<@Nullable Exchange> SENDING = new ThreadLocal<>();

    private final Deadline deadline;
    private final List<Deadline.Registration> hooks =
            new ArrayList<>(2); // filled by the sending thread, before there is a response

    private Exchange(Deadline deadline) {
        this.deadline = deadline;
    }

    static ClientHttpResponse execute(
            Deadline deadline, HttpRequest request, byte[] body, ClientHttpRequestExecution execution)
            throws IOException {
        Exchange exchange = new Exchange(deadline);
        Exchange around = SENDING.get();
        SENDING.set(exchange);
        try {
            return exchange.watch(execution.execute(request, body));
        } catch (IOException | RuntimeException e) {
            exchange.release();
            deadline.check(e);
            throw e;
        } finally {
            SENDING.set(around);
        }
    }

    /** Returns the exchange that this thread is sending under its current deadline, if there is one. */
    static @Nullable Exchange sending() {
        Exchange exchange = SENDING.get();
        return exchange != null && exchange.deadline.equals(Deadline.current().orElse(null)) ? exchange : null;
    }

    long remainingNanos() {
        return deadline.remaining().toNanos();
    }

    void abortWith(AutoCloseable abort) {
        hooks.add(deadline.onExpiry(abort));
    }

    private ClientHttpResponse watch(ClientHttpResponse response) throws IOException {
        // Closing the JDK client's body wakes its reader. Those of the other clients would wait for that reader.
        if (response.getClass().getName().equals("org.springframework.http.client.JdkClientHttpResponse")) {
            abortWith(response.getBody());
        }
        return hooks.isEmpty() ? response : new Response(response);
    }

    private void release() {
        hooks.forEach(Deadline.Registration::close);
    }

    private final class Response implements ClientHttpResponse {

        private final ClientHttpResponse response;

        Response(ClientHttpResponse response) {
            this.response = response;
        }

        @Override
        public HttpStatusCode getStatusCode() throws IOException {
            return response.getStatusCode();
        }

        @Override
        public String getStatusText() throws IOException {
            return response.getStatusText();
        }

        @Override
        public HttpHeaders getHeaders() {
            return response.getHeaders();
        }

        @Override
        public InputStream getBody() throws IOException {
            return response.getBody();
        }

        @Override
        public void close() {
            // Closing reads the rest of the body, so it needs the hooks too.
            try {
                response.close();
            } finally {
                release();
            }
        }
    }
}

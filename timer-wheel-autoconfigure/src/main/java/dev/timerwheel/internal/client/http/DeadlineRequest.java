package dev.timerwheel.internal.client.http;

import dev.timerwheel.Deadline;
import java.io.IOException;
import java.io.OutputStream;
import java.net.URI;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpMethod;
import org.springframework.http.StreamingHttpOutputMessage;
import org.springframework.http.client.ClientHttpRequest;
import org.springframework.http.client.ClientHttpResponse;

/** A request that heeds the deadline of the thread that executes it. */
class DeadlineRequest implements ClientHttpRequest {

    private final ClientHttpRequest request;
    private final BudgetHeader header;

    volatile @Nullable Exchange exchange; // set by execute; an upload may read it on the client's thread

    private DeadlineRequest(ClientHttpRequest request, BudgetHeader header) {
        this.request = request;
        this.header = header;
    }

    /** Spring streams an upload only to a request whose type says that it can. */
    static DeadlineRequest around(ClientHttpRequest request, BudgetHeader header) {
        return request instanceof StreamingHttpOutputMessage
                ? new Streaming(request, header)
                : new DeadlineRequest(request, header);
    }

    @Override
    public ClientHttpResponse execute() throws IOException {
        // Also without a deadline, for a limit that only reports.
        Deadline.Registration wait = Deadline.blockedOn(Exchange.WAIT);
        try (wait) {
            Deadline deadline = Deadline.current().orElse(null);
            if (deadline == null) {
                return request.execute();
            }
            deadline.check();
            header.addTo(request.getHeaders(), deadline);
            Exchange started = new Exchange(deadline, request);
            exchange = started;
            return started.send(request);
        }
    }

    @Override
    public OutputStream getBody() throws IOException {
        return request.getBody();
    }

    @Override
    public HttpMethod getMethod() {
        return request.getMethod();
    }

    @Override
    public URI getURI() {
        return request.getURI();
    }

    @Override
    public Map<String, Object> getAttributes() {
        return request.getAttributes();
    }

    @Override
    public HttpHeaders getHeaders() {
        return request.getHeaders();
    }

    private static final class Streaming extends DeadlineRequest implements StreamingHttpOutputMessage {

        private final StreamingHttpOutputMessage message;

        Streaming(ClientHttpRequest request, BudgetHeader header) {
            super(request, header);
            this.message = (StreamingHttpOutputMessage) request;
        }

        @Override
        public void setBody(Body body) {
            message.setBody(new Body() {
                @Override
                public void writeTo(OutputStream out) throws IOException {
                    Exchange started = exchange;
                    if (started == null) {
                        body.writeTo(out);
                    } else {
                        started.upload(body, out);
                    }
                }

                @Override
                public boolean repeatable() {
                    return body.repeatable();
                }
            });
        }
    }
}

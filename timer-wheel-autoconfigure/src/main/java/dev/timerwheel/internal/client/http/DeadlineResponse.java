package dev.timerwheel.internal.client.http;

import dev.timerwheel.Deadline;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpStatusCode;
import org.springframework.http.client.ClientHttpResponse;

/** A response whose body fails once the deadline has cut it. Some clients would report the cut as the body's end. */
final class DeadlineResponse implements ClientHttpResponse {

    private final ClientHttpResponse response;
    private final Exchange exchange;

    DeadlineResponse(ClientHttpResponse response, Exchange exchange) {
        this.response = response;
        this.exchange = exchange;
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
        // A buffering response reads all of its body here.
        return new Body(await(response::getBody));
    }

    @Override
    public void close() {
        try {
            if (exchange.closeIsUnguarded()) {
                getBody().transferTo(OutputStream.nullOutputStream());
            }
        } catch (IOException closedOrCut) {
            // Either way nothing is left to read.
        } finally {
            exchange.end(response);
        }
    }

    private <T> T await(Read<T> read) throws IOException {
        exchange.failIfCut();
        Deadline.Registration wait = Deadline.blockedOn(Exchange.WAIT);
        try (wait) {
            T result = read.run();
            exchange.failIfCut();
            return result;
        }
    }

    private interface Read<T> {
        T run() throws IOException;
    }

    private final class Body extends InputStream {

        private final InputStream body;

        Body(InputStream body) {
            this.body = body;
        }

        @Override
        public int read() throws IOException {
            return await(body::read);
        }

        @Override
        public int read(byte[] buffer, int offset, int length) throws IOException {
            return await(() -> body.read(buffer, offset, length));
        }

        @Override
        public int available() throws IOException {
            return body.available();
        }

        @Override
        public void close() throws IOException {
            body.close();
        }
    }
}

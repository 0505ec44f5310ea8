package dev.timerwheel.internal.client.http;

import dev.timerwheel.Wait;
import dev.timerwheel.internal.client.WaitingInputStream;
import java.io.IOException;
import java.io.InputStream;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpStatusCode;
import org.springframework.http.client.ClientHttpResponse;

/** A response that keeps the wait of its request open until it is closed. */
class DeadlineResponse implements ClientHttpResponse {

    private final ClientHttpResponse response;
    private final Wait wait;

    DeadlineResponse(ClientHttpResponse response, Wait wait) {
        this.response = response;
        this.wait = wait;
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
        return new WaitingInputStream(wait.call(response::getBody), wait);
    }

    /** Closing may read the rest of the body, so it needs the wait's stops too. */
    @Override
    public void close() {
        try (wait) {
            release();
        }
    }

    void release() {
        response.close();
    }
}

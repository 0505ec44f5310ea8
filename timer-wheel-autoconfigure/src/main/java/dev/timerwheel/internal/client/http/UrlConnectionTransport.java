package dev.timerwheel.internal.client.http;

import dev.timerwheel.Wait;
import dev.timerwheel.internal.client.UrlConnectionWait;
import java.io.IOException;
import java.io.InputStream;
import java.net.HttpURLConnection;
import java.net.SocketTimeoutException;
import java.util.Objects;
import org.springframework.http.client.ClientHttpResponse;

/** {@code HttpURLConnection} is stopped as {@link UrlConnectionWait} says. */
final class UrlConnectionTransport extends HookedTransport<HttpURLConnection> {

    UrlConnectionTransport() {
        super("SimpleClientHttpRequest", "connection", HttpURLConnection.class);
    }

    @Override
    ClientHttpResponse send(DeadlineRequest request, Wait wait, HttpURLConnection connection) throws IOException {
        connection.setConnectTimeout(UrlConnectionWait.shorten(connection.getConnectTimeout(), wait));
        connection.setReadTimeout(UrlConnectionWait.shorten(connection.getReadTimeout(), wait));
        UrlConnectionWait stop = new UrlConnectionWait(connection, wait);
        try {
            ClientHttpResponse response = request.send(wait);
            wait.call(response::getStatusCode); // after an upload, Spring returns before there is an answer
            stop.headersAreIn();
            return new DeadlineResponse(response, wait) {
                @Override
                void release() {
                    if (drain(response, wait) && !stop.disconnectIfStopped()) {
                        response.close();
                    } else {
                        connection.disconnect();
                    }
                }
            };
        } catch (RuntimeException e) {
            stop.disconnectIfStopped();
            throw e;
        }
    }

    @Override
    String shortfall() {
        return Objects.requireNonNullElse(
                field.whyMissing(),
                UrlConnectionWait.SHORTFALL + ". Use another request factory, such as JdkClientHttpRequestFactory");
    }

    /** Reads the rest of the body, as Spring's close would, but no longer than the deadline allows. */
    private static boolean drain(ClientHttpResponse response, Wait wait) {
        try {
            byte[] buffer = new byte[1024];
            InputStream body = response.getBody();
            while (!wait.wasStopped()) {
                if (body.read(buffer) < 0) {
                    return true;
                }
            }
            return false;
        } catch (SocketTimeoutException silent) {
            // The body may go on, and Spring would then read it with no end.
            return false;
        } catch (IOException closedOrBroken) {
            return true;
        }
    }
}

package dev.timerwheel.internal.server;

import dev.timerwheel.Deadline;
import dev.timerwheel.WheelTimeoutException;
import java.io.IOException;
import java.time.Duration;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpRequest;
import org.springframework.http.client.ClientHttpRequestExecution;
import org.springframework.http.client.ClientHttpRequestInterceptor;
import org.springframework.http.client.ClientHttpResponse;

/**
 * Applies the current deadline to the requests of a {@code RestClient} or {@code RestTemplate}. It tells the server how
 * many whole milliseconds are left, and once there are none throws {@link WheelTimeoutException} instead of sending.
 * Outside a deadline it does nothing. Thread-safe.
 *
 * <p>Add it after any interceptor that waits or retries. To end a request that is under way in every mode, also take the
 * client's request factory from {@link DeadlineRequestFactories}. {@code timer-wheel.clients.enabled=true} does both
 * without code, and keeps the factory that Boot configured.
 */
public final class DeadlineRequestInterceptor implements ClientHttpRequestInterceptor {

    private final String header;

    /** Makes an interceptor that sends this header. The auto-configured bean sends {@code timer-wheel.web.header}. */
    public DeadlineRequestInterceptor(String header) {
        this.header = DeadlineHeader.checkName(header);
    }

    @Override
    public ClientHttpResponse intercept(HttpRequest request, byte[] body, ClientHttpRequestExecution execution)
            throws IOException {
        Deadline deadline = Deadline.current().orElse(null);
        if (deadline == null) {
            return execution.execute(request, body);
        }
        deadline.check();
        tighten(request.getHeaders(), deadline.remaining().toMillis());
        return Exchange.execute(deadline, request, body, execution);
    }

    private void tighten(HttpHeaders headers, long remainingMillis) {
        Duration given = DeadlineHeader.parse(String.join(",", headers.getValuesAsList(header)));
        long millis = given == null ? remainingMillis : Math.min(given.toMillis(), remainingMillis);
        headers.set(header, Long.toString(millis));
    }
}

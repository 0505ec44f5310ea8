package dev.timerwheel.internal.client.feign;

import java.io.IOException;
import java.net.URI;
import org.apache.hc.client5.http.classic.methods.HttpUriRequestBase;
import org.apache.hc.client5.http.config.Configurable;
import org.apache.hc.client5.http.config.RequestConfig;
import org.apache.hc.client5.http.impl.classic.CloseableHttpClient;
import org.apache.hc.client5.http.impl.classic.CloseableHttpResponse;
import org.apache.hc.core5.http.ClassicHttpRequest;
import org.apache.hc.core5.http.HttpHost;
import org.apache.hc.core5.http.protocol.HttpContext;
import org.apache.hc.core5.io.CloseMode;

/** Swaps Feign's request, which cannot be cancelled, for one that can. The requests of others pass unchanged. */
final class CancellingApacheClient extends CloseableHttpClient implements Configurable {

    private final CloseableHttpClient client;

    private CancellingApacheClient(CloseableHttpClient client) {
        this.client = client;
    }

    static Object around(Object client) {
        return new CancellingApacheClient((CloseableHttpClient) client);
    }

    @Override
    protected CloseableHttpResponse doExecute(HttpHost target, ClassicHttpRequest request, HttpContext context)
            throws IOException {
        Attempt attempt = Attempt.sending();
        if (attempt == null) {
            return CloseableHttpResponse.adapt(client.executeOpen(target, request, context));
        }
        // A load balancer retries beneath our Feign client.
        attempt.deadline.check();
        HttpUriRequestBase copy = cancellable(request);
        attempt.abortWith(copy::cancel);
        // The cancel ends every wait but the sleep before a retry.
        Wakeup wakeup = new Wakeup(attempt.deadline);
        try (wakeup) {
            return CloseableHttpResponse.adapt(client.executeOpen(target, copy, context));
        }
    }

    private static HttpUriRequestBase cancellable(ClassicHttpRequest request) {
        HttpUriRequestBase copy = new HttpUriRequestBase(request.getMethod(), URI.create("/"));
        copy.setScheme(request.getScheme());
        copy.setAuthority(request.getAuthority());
        copy.setPath(request.getPath());
        copy.setVersion(request.getVersion());
        copy.setHeaders(request.getHeaders());
        copy.setEntity(request.getEntity());
        return copy;
    }

    @Override
    public RequestConfig getConfig() {
        return ((Configurable) client).getConfig();
    }

    @Override
    public void close() throws IOException {
        client.close();
    }

    @Override
    public void close(CloseMode mode) {
        client.close(mode);
    }
}

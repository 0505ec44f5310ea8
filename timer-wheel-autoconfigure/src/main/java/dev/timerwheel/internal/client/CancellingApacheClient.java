package dev.timerwheel.internal.client;

import dev.timerwheel.Wait;
import java.io.IOException;
import java.net.URI;
import java.util.Objects;
import org.apache.hc.client5.http.classic.HttpClient;
import org.apache.hc.client5.http.classic.methods.HttpUriRequestBase;
import org.apache.hc.client5.http.config.Configurable;
import org.apache.hc.client5.http.config.RequestConfig;
import org.apache.hc.client5.http.impl.classic.CloseableHttpClient;
import org.apache.hc.client5.http.impl.classic.CloseableHttpResponse;
import org.apache.hc.core5.concurrent.CancellableDependency;
import org.apache.hc.core5.http.ClassicHttpRequest;
import org.apache.hc.core5.http.HttpHost;
import org.apache.hc.core5.http.HttpRequest;
import org.apache.hc.core5.http.protocol.HttpContext;
import org.apache.hc.core5.http.protocol.HttpCoreContext;
import org.apache.hc.core5.io.CloseMode;
import org.apache.hc.core5.net.URIAuthority;
import org.jspecify.annotations.Nullable;

/**
 * Stands in for Apache's client for one request, of which it sends a copy that the deadline cancels. That ends every
 * wait but the sleep before a retry, which needs {@link Wait#forceInterrupt}.
 */
public final class CancellingApacheClient extends CloseableHttpClient implements Configurable {

    private static final URI ROOT = URI.create("/");

    private final HttpClient client;
    private final Wait wait;
    private final BudgetHeader header;

    public CancellingApacheClient(HttpClient client, Wait wait, BudgetHeader header) {
        this.client = client;
        this.wait = wait;
        this.header = header;
    }

    @Override
    protected CloseableHttpResponse doExecute(HttpHost target, ClassicHttpRequest request, HttpContext context)
            throws IOException {
        Copy copy = new Copy(request, context);
        if (request instanceof CancellableDependency cancellable) {
            cancellable.setDependency(copy);
        }
        wait.onExpiry(copy::cancel);
        return CloseableHttpResponse.adapt(client.executeOpen(target, copy, context));
    }

    @Override
    public RequestConfig getConfig() {
        return client instanceof Configurable configured ? configured.getConfig() : RequestConfig.DEFAULT;
    }

    @Override
    public void close() {}

    @Override
    public void close(CloseMode mode) {}

    @SuppressWarnings("serial") // never serialized
    private final class Copy extends HttpUriRequestBase {

        private final HttpContext context;

        /** Where the request goes before any redirect, which has been judged already. */
        private final @Nullable URIAuthority first;

        Copy(ClassicHttpRequest request, HttpContext context) {
            super(request.getMethod(), ROOT);
            this.context = context;
            this.first = request.getAuthority();
            setScheme(request.getScheme());
            setAuthority(request.getAuthority());
            setPath(request.getPath());
            setVersion(request.getVersion());
            setHeaders(request.getHeaders());
            setEntity(request.getEntity());
            setConfig(request instanceof Configurable configured ? configured.getConfig() : null);
        }

        /** Apache asks just before it sends, also for each redirect. A request has no other hook at that point. */
        @Override
        public boolean isCancelled() {
            Object sending =
                    context instanceof HttpCoreContext core ? core.getRequest() : context.getAttribute("http.request");
            if (sending instanceof HttpRequest next
                    && !Objects.equals(next.getAuthority(), first)
                    && header.isWithheldFrom("//" + next.getAuthority())) {
                next.removeHeaders(header.name());
            }
            return super.isCancelled();
        }
    }
}

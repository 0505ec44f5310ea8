package dev.timerwheel.internal.client.feign;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.timerwheel.Wait;
import dev.timerwheel.internal.client.BudgetHeader;
import dev.timerwheel.internal.client.CancellingApacheClient;
import dev.timerwheel.internal.client.PrivateField;
import dev.timerwheel.internal.client.UrlConnectionWait;
import feign.Client;
import feign.Request;
import feign.Response;
import feign.hc5.ApacheHttp5Client;
import java.io.FilterInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.net.HttpURLConnection;
import java.net.URL;
import java.util.Objects;
import javax.net.ssl.HostnameVerifier;
import javax.net.ssl.SSLSocketFactory;
import org.apache.hc.client5.http.classic.HttpClient;
import org.jspecify.annotations.Nullable;

/**
 * How the library beneath a Feign client is stopped. Feign has no hook for that, so a request under a limit gets a copy
 * of the client, made from its private fields. This class itself stands for a client that cannot be copied.
 */
class FeignTransport {

    final Client own;

    private FeignTransport(Client own) {
        this.own = own;
    }

    /** By exact class, since a subclass may do more than a copy. Later versions of Feign have {@code DefaultClient}. */
    static FeignTransport of(Client own) {
        return switch (own.getClass().getName()) {
            case "feign.hc5.ApacheHttp5Client" -> new Apache(own);
            case "feign.Client$Default", "feign.Client$Proxied", "feign.DefaultClient" -> new UrlConnection(own);
            default -> new FeignTransport(own);
        };
    }

    /** Returns a client for one request. */
    Client stoppedBy(Wait wait, BudgetHeader header) {
        // Feign's client for java.net.http would make, and keep, a new client for each connect timeout.
        return (request, options) -> own.execute(request, shortened(options, options.connectTimeoutMillis(), wait));
    }

    /** Returns which rule the client cannot meet, or null if it meets all. */
    @Nullable
    String shortfall() {
        return "This Feign client cannot be cancelled, and gets the time left only as its read timeout."
                + " Use io.github.openfeign:feign-hc5";
    }

    private static Request.Options shortened(Request.Options options, int connectMillis, Wait wait) {
        int readMillis = UrlConnectionWait.shorten(options.readTimeoutMillis(), wait);
        return new Request.Options(connectMillis, MILLISECONDS, readMillis, MILLISECONDS, options.isFollowRedirects());
    }

    private static final class Apache extends FeignTransport {

        private static final PrivateField<HttpClient> CLIENT =
                new PrivateField<>(ApacheHttp5Client.class.getName(), "client", HttpClient.class);

        Apache(Client own) {
            super(own);
        }

        @Override
        Client stoppedBy(Wait wait, BudgetHeader header) {
            HttpClient client = CLIENT.get(own);
            return client == null
                    ? super.stoppedBy(wait, header)
                    : new ApacheHttp5Client(new CancellingApacheClient(client, wait.forceInterrupt(), header));
        }

        @Override
        @Nullable
        String shortfall() {
            return CLIENT.whyMissing();
        }
    }

    private static final class UrlConnection extends FeignTransport {

        private static final String OWNER = Client.Default.class.getName();
        private static final PrivateField<SSLSocketFactory> SOCKETS =
                new PrivateField<>(OWNER, "sslContextFactory", SSLSocketFactory.class);
        private static final PrivateField<HostnameVerifier> VERIFIER =
                new PrivateField<>(OWNER, "hostnameVerifier", HostnameVerifier.class);
        private static final PrivateField<Boolean> STREAMS =
                new PrivateField<>(OWNER, "disableRequestBuffering", Boolean.class);
        private static final @Nullable String WHY_MISSING = PrivateField.whyAnyIsMissing(SOCKETS, VERIFIER, STREAMS);

        UrlConnection(Client own) {
            super(own);
        }

        @Override
        Client stoppedBy(Wait wait, BudgetHeader header) {
            return WHY_MISSING == null ? new Disconnecting(wait) : super.stoppedBy(wait, header);
        }

        @Override
        String shortfall() {
            return Objects.requireNonNullElse(
                    WHY_MISSING, UrlConnectionWait.SHORTFALL + ". Add io.github.openfeign:feign-hc5");
        }

        private final class Disconnecting extends Client.Default {

            private final Wait wait;
            private @Nullable UrlConnectionWait stop;

            Disconnecting(Wait wait) {
                super(SOCKETS.get(own), VERIFIER.get(own), Boolean.TRUE.equals(STREAMS.get(own)));
                this.wait = wait;
            }

            @Override
            public HttpURLConnection getConnection(URL url) throws IOException {
                HttpURLConnection connection =
                        own instanceof Client.Proxied proxied ? proxied.getConnection(url) : super.getConnection(url);
                stop = new UrlConnectionWait(connection, wait);
                return connection;
            }

            @Override
            public Response execute(Request request, Request.Options options) throws IOException {
                int connectMillis = UrlConnectionWait.shorten(options.connectTimeoutMillis(), wait);
                Response response = super.execute(request, shortened(options, connectMillis, wait));
                UrlConnectionWait opened = Objects.requireNonNull(stop);
                opened.headersAreIn();
                Response.Body body = response.body();
                if (body == null) {
                    return response;
                }
                InputStream disconnecting = new FilterInputStream(body.asInputStream()) {
                    @Override
                    public void close() throws IOException {
                        opened.disconnectIfStopped();
                        body.close();
                    }
                };
                return response.toBuilder().body(disconnecting, body.length()).build();
            }
        }
    }
}

package dev.timerwheel.internal.server;

import java.io.IOException;
import java.net.HttpURLConnection;
import java.net.http.HttpClient;
import java.util.concurrent.TimeUnit;
import org.apache.hc.core5.concurrent.Cancellable;
import org.apache.hc.core5.http.ClassicHttpRequest;
import org.springframework.http.client.HttpComponentsClientHttpRequestFactory;
import org.springframework.http.client.JdkClientHttpRequestFactory;
import org.springframework.http.client.SimpleClientHttpRequestFactory;

/**
 * Spring's request factories, made to let a {@link DeadlineRequestInterceptor} end their requests at the deadline,
 * without an interrupt. Configure them as usual. Without that interceptor, or outside a deadline, they are unchanged.
 */
public final class DeadlineRequestFactories {

    private DeadlineRequestFactories() {}

    /** For the JDK's client. */
    public static JdkClientHttpRequestFactory jdk(HttpClient client) {
        return new JdkClientHttpRequestFactory(new CancellingHttpClient(client));
    }

    /** For Apache HttpClient 5. Give it a client of your own with {@code setHttpClient}. */
    public static HttpComponentsClientHttpRequestFactory apache() {
        return Apache.create();
    }

    /** For {@code HttpURLConnection}. */
    public static SimpleClientHttpRequestFactory simple() {
        return new Simple();
    }

    private static final class Apache extends HttpComponentsClientHttpRequestFactory {

        // Made here, so that verifying the outer class does not load Apache's.
        static HttpComponentsClientHttpRequestFactory create() {
            return new Apache();
        }

        @Override
        protected void postProcessHttpRequest(ClassicHttpRequest request) {
            Exchange exchange = Exchange.sending();
            if (exchange != null && request instanceof Cancellable cancellable) {
                exchange.abortWith(cancellable::cancel);
            }
        }
    }

    private static final class Simple extends SimpleClientHttpRequestFactory {

        @Override
        protected void prepareConnection(HttpURLConnection connection, String method) throws IOException {
            super.prepareConnection(connection, method);
            Exchange exchange = Exchange.sending();
            if (exchange != null) {
                // Disconnecting misses a connection that is being made, and waits for a read of the body.
                long millis = TimeUnit.NANOSECONDS.toMillis(exchange.remainingNanos()) + 1;
                connection.setConnectTimeout(capped(connection.getConnectTimeout(), millis));
                connection.setReadTimeout(capped(connection.getReadTimeout(), millis));
                exchange.abortWith(connection::disconnect);
            }
        }

        private static int capped(int timeoutMillis, long capMillis) {
            return (int) Math.min(timeoutMillis > 0 ? timeoutMillis : Integer.MAX_VALUE, capMillis);
        }
    }
}

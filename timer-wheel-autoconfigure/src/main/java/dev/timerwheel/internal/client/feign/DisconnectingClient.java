package dev.timerwheel.internal.client.feign;

import feign.Client;
import java.io.IOException;
import java.net.HttpURLConnection;
import java.net.URL;
import java.util.Objects;
import java.util.stream.Stream;
import javax.net.ssl.HostnameVerifier;
import javax.net.ssl.SSLSocketFactory;
import org.springframework.beans.DirectFieldAccessor;

/** A copy of Feign's default client that hands its connection to the current {@link Attempt}. */
final class DisconnectingClient extends Client.Default {

    private static final String SOCKETS = "sslContextFactory";
    private static final String VERIFIER = "hostnameVerifier";
    private static final String STREAMS = "disableRequestBuffering";

    private final Client own;

    DisconnectingClient(Client own) {
        this(own, new DirectFieldAccessor(own));
    }

    private DisconnectingClient(Client own, DirectFieldAccessor settings) {
        super(
                (SSLSocketFactory) settings.getPropertyValue(SOCKETS),
                (HostnameVerifier) settings.getPropertyValue(VERIFIER),
                Boolean.TRUE.equals(settings.getPropertyValue(STREAMS)));
        this.own = own;
    }

    static boolean canCopy(Client own) {
        return Stream.of(SOCKETS, VERIFIER, STREAMS).allMatch(new DirectFieldAccessor(own)::isReadableProperty);
    }

    @Override
    public HttpURLConnection getConnection(URL url) throws IOException {
        HttpURLConnection connection =
                own instanceof Client.Proxied proxied ? proxied.getConnection(url) : super.getConnection(url);
        Objects.requireNonNull(Attempt.sending()).watch(connection);
        return connection;
    }
}

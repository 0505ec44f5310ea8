package dev.timerwheel.client.feign;

import feign.Client;
import java.io.IOException;
import java.net.HttpURLConnection;
import java.net.URL;
import java.util.Objects;
import javax.net.ssl.HostnameVerifier;
import javax.net.ssl.SSLSocketFactory;
import org.springframework.beans.DirectFieldAccessor;

/** A copy of Feign's default client that hands its connection to the current {@link Attempt}. */
final class DisconnectingClient extends Client.Default {

    private final Client.Default own;

    DisconnectingClient(Client.Default own) {
        this(own, new DirectFieldAccessor(own));
    }

    private DisconnectingClient(Client.Default own, DirectFieldAccessor settings) {
        super(
                (SSLSocketFactory) settings.getPropertyValue("sslContextFactory"),
                (HostnameVerifier) settings.getPropertyValue("hostnameVerifier"),
                Boolean.TRUE.equals(settings.getPropertyValue("disableRequestBuffering")));
        this.own = own;
    }

    @Override
    public HttpURLConnection getConnection(URL url) throws IOException {
        HttpURLConnection connection = own.getConnection(url);
        Objects.requireNonNull(Attempt.sending()).watch(connection);
        return connection;
    }
}

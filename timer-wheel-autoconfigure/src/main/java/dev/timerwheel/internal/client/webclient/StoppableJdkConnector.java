package dev.timerwheel.internal.client.webclient;

import dev.timerwheel.internal.client.JdkClientProxy;
import dev.timerwheel.internal.client.PrivateField;
import java.net.URI;
import java.net.http.HttpClient;
import java.util.Objects;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpMethod;
import org.springframework.http.client.reactive.ClientHttpConnector;
import org.springframework.http.client.reactive.ClientHttpRequest;
import org.springframework.http.client.reactive.ClientHttpResponse;
import org.springframework.http.client.reactive.JdkClientHttpConnector;
import org.springframework.util.ReflectionUtils;
import reactor.core.Disposable;
import reactor.core.publisher.Mono;

/**
 * Spring's connector for the JDK's client passes no cancel on once the headers are in, and the connection stays open. So a
 * timed request goes through a copy of it, whose client lets us stop the body too.
 */
final class StoppableJdkConnector implements ClientHttpConnector {

    private static final PrivateField<HttpClient> CLIENT =
            new PrivateField<>(JdkClientHttpConnector.class.getName(), "httpClient", HttpClient.class);

    private final JdkClientProxy proxies = JdkClientProxy.FACTORY;
    private final JdkClientHttpConnector own;

    StoppableJdkConnector(JdkClientHttpConnector own) {
        this.own = own;
    }

    /** By exact class, since a subclass may do more than a copy. */
    static boolean canCopy(@Nullable Object connector) {
        return connector != null && connector.getClass() == JdkClientHttpConnector.class && CLIENT.whyMissing() == null;
    }

    /** Disposing what the context has under this class then cancels the body of each attempt. */
    @Override
    public Mono<ClientHttpResponse> connect(
            HttpMethod method, URI uri, Function<? super ClientHttpRequest, Mono<Void>> writer) {
        return Mono.deferContextual(context -> context.<Disposable.Composite>getOrEmpty(StoppableJdkConnector.class)
                .map(this::copy)
                .orElse(own)
                .connect(method, uri, writer));
    }

    private JdkClientHttpConnector copy(Disposable.Composite bodies) {
        HttpClient client = Objects.requireNonNull(CLIENT.get(own));
        JdkClientHttpConnector copy = new JdkClientHttpConnector(client);
        ReflectionUtils.shallowCopyFieldState(own, copy);
        CLIENT.set(copy, proxies.around(client, response -> bodies.add(response::cancelBody)));
        return copy;
    }
}

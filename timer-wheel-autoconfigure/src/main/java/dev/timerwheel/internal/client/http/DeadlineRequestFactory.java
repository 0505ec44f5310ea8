package dev.timerwheel.internal.client.http;

import dev.timerwheel.internal.client.BudgetHeader;
import dev.timerwheel.internal.client.PrivateField;
import java.io.IOException;
import java.net.URI;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpMethod;
import org.springframework.http.client.AbstractClientHttpRequestFactoryWrapper;
import org.springframework.http.client.BufferingClientHttpRequestFactory;
import org.springframework.http.client.ClientHttpRequest;
import org.springframework.http.client.ClientHttpRequestFactory;

/** Lies between a client's interceptors and its own factory, so it sees each attempt of one that retries. */
public final class DeadlineRequestFactory extends AbstractClientHttpRequestFactoryWrapper {

    private static final PrivateField<ClientHttpRequest> BUFFERED = new PrivateField<>(
            "org.springframework.http.client.BufferingClientHttpRequestWrapper", "request", ClientHttpRequest.class);

    private final Supplier<BudgetHeader> header;

    private DeadlineRequestFactory(ClientHttpRequestFactory factory, Supplier<BudgetHeader> header) {
        super(factory);
        this.header = header;
    }

    /** Returns the factory itself if one of ours is in it already, as when a client is made from another. */
    public static ClientHttpRequestFactory around(ClientHttpRequestFactory factory, Supplier<BudgetHeader> header) {
        ClientHttpRequestFactory inner = factory;
        while (inner instanceof AbstractClientHttpRequestFactoryWrapper wrapper) {
            if (wrapper instanceof DeadlineRequestFactory) {
                return factory;
            }
            inner = wrapper.getDelegate();
        }
        Transport.of(inner); // checks its private fields now, and not in the first request
        return new DeadlineRequestFactory(factory, header);
    }

    /** Returns which rule a factory, or those that one of Boot's builders makes, cannot meet; null if it meets all. */
    static @Nullable String shortfall(Object factory) {
        if (factory instanceof BufferingClientHttpRequestFactory && BUFFERED.whyMissing() != null) {
            return BUFFERED.whyMissing();
        }
        return factory instanceof DeadlineRequestFactory || factory instanceof BufferingClientHttpRequestFactory
                ? shortfall(((AbstractClientHttpRequestFactoryWrapper) factory).getDelegate())
                : Transport.of(factory).shortfall();
    }

    @Override
    protected ClientHttpRequest createRequest(URI uri, HttpMethod method, ClientHttpRequestFactory factory)
            throws IOException {
        return adapt(factory.createRequest(uri, method));
    }

    /** Ours goes beneath a request that buffers, where it sees the connection and each read. */
    private ClientHttpRequest adapt(ClientHttpRequest request) {
        ClientHttpRequest buffered = BUFFERED.get(request);
        if (buffered == null) {
            return DeadlineRequest.around(request, header.get());
        }
        BUFFERED.set(request, adapt(buffered));
        return request;
    }
}

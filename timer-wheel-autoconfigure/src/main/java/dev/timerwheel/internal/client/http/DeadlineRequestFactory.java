package dev.timerwheel.internal.client.http;

import java.io.IOException;
import java.net.URI;
import org.springframework.http.HttpMethod;
import org.springframework.http.client.AbstractClientHttpRequestFactoryWrapper;
import org.springframework.http.client.ClientHttpRequest;
import org.springframework.http.client.ClientHttpRequestFactory;

/** Lies between a client's interceptors and its own factory, so it sees each attempt of one that retries. */
public final class DeadlineRequestFactory extends AbstractClientHttpRequestFactoryWrapper {

    private final BudgetHeader header;

    private DeadlineRequestFactory(ClientHttpRequestFactory factory, BudgetHeader header) {
        super(factory);
        this.header = header;
    }

    public static ClientHttpRequestFactory around(ClientHttpRequestFactory factory) {
        return around(factory, new BudgetHeader(dev.timerwheel.internal.client.BudgetHeader.DEFAULT.name()));
    }

    /** Returns the factory itself if one of ours is in it already, as when a client is made from another. */
    static ClientHttpRequestFactory around(ClientHttpRequestFactory factory, BudgetHeader header) {
        ClientHttpRequestFactory inner = factory;
        while (inner instanceof AbstractClientHttpRequestFactoryWrapper wrapper) {
            if (wrapper instanceof DeadlineRequestFactory) {
                return factory;
            }
            inner = wrapper.getDelegate();
        }
        return new DeadlineRequestFactory(factory, header);
    }

    @Override
    protected ClientHttpRequest createRequest(URI uri, HttpMethod method, ClientHttpRequestFactory factory)
            throws IOException {
        return DeadlineRequest.around(factory.createRequest(uri, method), header);
    }
}

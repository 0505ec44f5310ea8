package dev.timerwheel.internal.client.webclient;

import dev.timerwheel.internal.Classes;
import dev.timerwheel.internal.client.ClientAdapter;
import dev.timerwheel.internal.client.ClientKind;
import dev.timerwheel.internal.client.PrivateField;
import dev.timerwheel.internal.client.UnreachableException;
import java.lang.reflect.Proxy;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.springframework.core.PriorityOrdered;
import org.springframework.web.reactive.function.client.WebClient;

/** Adapts clients, or builders. It comes before any advice, which would hide them behind a proxy. */
final class WebClientAdapter<T> extends ClientAdapter<T> implements PriorityOrdered {

    private static final String SPRINGS = "org.springframework.web.reactive.function.client.DefaultWebClient";
    static final PrivateField<Object> CONNECTOR = new PrivateField<>(SPRINGS + "Builder", "connector", Object.class);

    private final Function<T, WebClient.Builder> settings;
    private final Function<T, Object> adaptation;

    WebClientAdapter(Class<T> type, Function<T, WebClient.Builder> settings, Function<T, Object> adaptation) {
        super(ClientKind.HTTP, type);
        this.settings = settings;
        this.adaptation = adaptation;
    }

    @Override
    protected Object adapt(T bean) {
        if (Proxy.isProxyClass(bean.getClass())) {
            return bean; // it may be a builder of ours that a bean has passed on
        }
        if (!bean.getClass().getName().startsWith(SPRINGS)) {
            throw new UnreachableException("It is not Spring's own class. Build it with Boot's WebClient.Builder");
        }
        return adaptation.apply(bean);
    }

    @Override
    protected @Nullable String shortfall(T bean) {
        Object connector = CONNECTOR.get(settings.apply(bean));
        // Where none is set, Spring and Boot prefer Reactor Netty.
        boolean closes = connector == null
                ? Classes.isPresent("reactor.netty.http.client.HttpClient")
                : connector.getClass().getSimpleName().matches("(Reactor|Jetty)ClientHttpConnector")
                        || connector instanceof StoppableJdkConnector
                        || StoppableJdkConnector.canCopy(connector);
        return closes
                ? CONNECTOR.whyMissing()
                : "The caller is released, but the connection may stay open."
                        + " Give it Spring's connector for Reactor Netty, Jetty or the JDK";
    }
}

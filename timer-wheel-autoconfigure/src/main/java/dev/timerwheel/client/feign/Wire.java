package dev.timerwheel.client.feign;

import feign.Client;
import java.util.Objects;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.DirectFieldAccessor;

/** Internal. What lies beneath a Feign client, and so how well it can be stopped. */
public enum Wire {
    APACHE(null),
    URL_CONNECTION("Feign's default client cannot be closed during a read of the body, so that read can outlast the"
            + " deadline. Add io.github.openfeign:feign-hc5"),
    HIDDEN_URL_CONNECTION("Behind a load balancer or a subclass, Feign's default client gets the time left only as its"
            + " timeouts, and a load balancer may retry after the deadline. Add io.github.openfeign:feign-hc5"),
    OTHER("This Feign client cannot be cancelled, and gets the time left only as its read timeout. Use"
            + " io.github.openfeign:feign-hc5, with Apache's client as a bean");

    private final @Nullable String shortfall;

    Wire(@Nullable String shortfall) {
        this.shortfall = shortfall;
    }

    /** Takes a client, and a test of whether one of Apache's clients hands over its requests. */
    public static Wire of(Client client, Predicate<Object> cancellable) {
        String type = client.getClass().getName();
        if (type.startsWith("org.springframework.cloud.openfeign.loadbalancer.")) {
            Wire beneath = of((Client) field(client, "delegate"), cancellable);
            return beneath == URL_CONNECTION ? HIDDEN_URL_CONNECTION : beneath;
        }
        if (type.equals("feign.hc5.ApacheHttp5Client")) {
            return cancellable.test(field(client, "client")) ? APACHE : OTHER;
        }
        if (client.getClass() == Client.Default.class || client.getClass() == Client.Proxied.class) {
            return URL_CONNECTION;
        }
        return client instanceof Client.Default ? HIDDEN_URL_CONNECTION : OTHER;
    }

    /** Returns which rule such a client cannot meet, or null if it meets all. */
    public @Nullable String shortfall() {
        return shortfall;
    }

    private static Object field(Client client, String name) {
        return Objects.requireNonNull(new DirectFieldAccessor(client).getPropertyValue(name), name);
    }
}

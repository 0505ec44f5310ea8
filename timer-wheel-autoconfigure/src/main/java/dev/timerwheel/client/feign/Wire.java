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
    OTHER("This Feign client cannot be cancelled, and gets the time left only as its read timeout. Use"
            + " io.github.openfeign:feign-hc5, with Apache's client as a bean");

    /** The field of a load balancer that holds the client beneath it. */
    static final String DELEGATE = "delegate";

    private final @Nullable String shortfall;

    Wire(@Nullable String shortfall) {
        this.shortfall = shortfall;
    }

    /** Takes a client, and a test of whether one of Apache's clients hands over its requests. */
    public static Wire of(Client client, Predicate<Object> cancellable) {
        if (client instanceof DeadlineClient ours) {
            return of(ours.own, cancellable);
        }
        if (isBalancer(client)) {
            return of((Client) field(client, DELEGATE), cancellable);
        }
        if (client.getClass().getName().equals("feign.hc5.ApacheHttp5Client")) {
            return cancellable.test(field(client, "client")) ? APACHE : OTHER;
        }
        // A subclass may do more than a copy of it would.
        return client.getClass() == Client.Default.class || client.getClass() == Client.Proxied.class
                ? URL_CONNECTION
                : OTHER;
    }

    /** Returns which rule such a client cannot meet, or null if it meets all. */
    public @Nullable String shortfall() {
        return shortfall;
    }

    static boolean isBalancer(Client client) {
        return client.getClass().getName().startsWith("org.springframework.cloud.openfeign.loadbalancer.");
    }

    static Object field(Client client, String name) {
        return Objects.requireNonNull(new DirectFieldAccessor(client).getPropertyValue(name), name);
    }
}

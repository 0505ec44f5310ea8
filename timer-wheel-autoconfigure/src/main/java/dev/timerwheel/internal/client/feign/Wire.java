package dev.timerwheel.internal.client.feign;

import feign.Client;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.DirectFieldAccessor;

/** Internal. What lies beneath a Feign client, and so how well it can be stopped. */
public enum Wire {
    APACHE(null),
    URL_CONNECTION("Feign's default client cannot be closed during a read of the body, so that read can outlast the"
            + " deadline. Add io.github.openfeign:feign-hc5"),
    OTHER("This Feign client cannot be cancelled, and gets the time left only as its read timeout. Use"
            + " io.github.openfeign:feign-hc5, with Apache's client as a bean"),
    HIDDEN(
            "This version of Feign or Spring Cloud lacks a private field that leads to the connection, so the client gets the time left"
                    + " only as its read timeout. Upgrade Timer Wheel");

    /** The field of a load balancer that holds the client beneath it. */
    static final String DELEGATE = "delegate";

    /** Later versions of Feign have the last, and keep the first as its subclass. Any other may do more than a copy. */
    private static final Set<String> DEFAULT_CLIENTS =
            Set.of("feign.Client$Default", "feign.Client$Proxied", "feign.DefaultClient");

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
            return field(client, DELEGATE) instanceof Client beneath ? of(beneath, cancellable) : HIDDEN;
        }
        if (client.getClass().getName().equals("feign.hc5.ApacheHttp5Client")) {
            Object apache = field(client, "client");
            if (apache == null) {
                return HIDDEN;
            }
            return cancellable.test(apache) ? APACHE : OTHER;
        }
        if (!DEFAULT_CLIENTS.contains(client.getClass().getName())) {
            return OTHER;
        }
        return DisconnectingClient.canCopy(client) ? URL_CONNECTION : HIDDEN;
    }

    /** Returns which rule such a client cannot meet, or null if it meets all. */
    public @Nullable String shortfall() {
        return shortfall;
    }

    static boolean isBalancer(Client client) {
        return client.getClass().getName().startsWith("org.springframework.cloud.openfeign.loadbalancer.");
    }

    /** Returns null also if this version of the client has no such field. */
    static @Nullable Object field(Client client, String name) {
        DirectFieldAccessor fields = new DirectFieldAccessor(client);
        return fields.isReadableProperty(name) ? fields.getPropertyValue(name) : null;
    }
}

package dev.timerwheel.internal.client;

import java.util.Locale;

/** Internal. The values of {@code timer-wheel.clients.exclude}. */
public enum ClientKind {
    JDBC,
    R2DBC,
    HTTP,
    FEIGN,
    GRPC,
    MONGO,
    REDIS;

    /** Returns the name that properties and the endpoint use. */
    public String label() {
        return name().toLowerCase(Locale.ROOT);
    }
}

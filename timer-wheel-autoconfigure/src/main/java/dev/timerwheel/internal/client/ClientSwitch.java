package dev.timerwheel.internal.client;

import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.boot.context.properties.bind.DefaultValue;
import org.springframework.core.env.Environment;

/**
 * Which kinds of client the deadline is to reach.
 *
 * @param enabled Whether the deadline of a timed call reaches the application's database, HTTP and other clients.
 * @param exclude Kinds of client to leave alone, such as jdbc, http or redis.
 */
@ConfigurationProperties(ClientSwitch.PREFIX)
public record ClientSwitch(
        @DefaultValue("true") @Nullable Boolean enabled,
        @DefaultValue Set<ClientKind> exclude) {

    static final String PREFIX = "timer-wheel.clients";

    public static ClientSwitch of(Environment environment) {
        return Binder.get(environment).bindOrCreate(PREFIX, ClientSwitch.class);
    }

    public boolean isOn(ClientKind kind) {
        return whyOff(kind) == null;
    }

    /** Returns the setting that keeps this kind off, or null if it is on. */
    @Nullable
    String whyOff(ClientKind kind) {
        if (exclude.contains(kind)) {
            return PREFIX + ".exclude names " + kind.label();
        }
        return Boolean.FALSE.equals(enabled) ? PREFIX + ".enabled is false" : null; // an empty value binds as null
    }
}

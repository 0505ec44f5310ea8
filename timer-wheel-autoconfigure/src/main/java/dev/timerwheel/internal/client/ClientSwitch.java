package dev.timerwheel.internal.client;

import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.bind.Bindable;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.core.env.Environment;

/**
 * Internal. Which kinds of client are switched on.
 *
 * @param enabled {@code timer-wheel.clients.enabled}, or null if it is unset
 * @param jdbc {@code timer-wheel.jdbc.enabled}, or null if it is unset
 */
public record ClientSwitch(
        @Nullable Boolean enabled,
        Set<ClientKind> excluded,
        @Nullable Boolean jdbc) {

    public static ClientSwitch of(Environment environment) {
        Binder binder = Binder.get(environment);
        return new ClientSwitch(
                binder.bind("timer-wheel.clients.enabled", Boolean.class).orElse(null),
                binder.bind("timer-wheel.clients.exclude", Bindable.setOf(ClientKind.class))
                        .orElse(Set.of()),
                binder.bind("timer-wheel.jdbc.enabled", Boolean.class).orElse(null));
    }

    public boolean isOn(ClientKind kind) {
        return whyOff(kind) == null;
    }

    /** Returns whether no property says yes or no for this kind. */
    boolean isUndecided(ClientKind kind) {
        return enabled == null && !excluded.contains(kind) && (kind != ClientKind.JDBC || jdbc == null);
    }

    /** Returns the setting that keeps this kind off, or null if it is on. */
    @Nullable
    String whyOff(ClientKind kind) {
        if (kind == ClientKind.JDBC && jdbc != null) {
            return jdbc ? null : "timer-wheel.jdbc.enabled is false";
        }
        if (excluded.contains(kind)) {
            return "timer-wheel.clients.exclude names " + kind.label();
        }
        if (enabled == null) {
            return "timer-wheel.clients.enabled is not set";
        }
        return enabled ? null : "timer-wheel.clients.enabled is false";
    }
}

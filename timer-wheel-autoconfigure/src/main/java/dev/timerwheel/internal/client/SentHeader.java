package dev.timerwheel.internal.client;

import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.bind.Bindable;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.core.env.Environment;

/** Reads the header that wired clients send. Post-processors are made before the beans that hold properties. */
public final class SentHeader {

    private SentHeader() {}

    /** Returns null if they send none. */
    public static @Nullable String of(Environment environment) {
        Binder binder = Binder.get(environment);
        return binder.bind("timer-wheel.web.send-header", Boolean.class).orElse(true)
                ? binder.bind("timer-wheel.web.header", Bindable.listOf(String.class)).orElse(List.of()).stream()
                        .map(String::strip)
                        .filter(name -> !name.isEmpty())
                        .findFirst()
                        .orElse("X-Request-Timeout-Ms")
                : null;
    }
}

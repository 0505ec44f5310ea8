package dev.timerwheel.autoconfigure;

import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.core.env.Environment;

/** Reads the header that wired clients send. Post-processors are made before the beans that hold properties. */
final class SentHeader {

    private SentHeader() {}

    /** Returns null if they send none. */
    static @Nullable String of(Environment environment) {
        WebDeadlineProperties web =
                Binder.get(environment).bindOrCreate("timer-wheel.web", WebDeadlineProperties.class);
        return web.sendHeader() ? web.header().get(0) : null;
    }
}

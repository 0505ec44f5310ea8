package dev.timerwheel.internal.method;

import dev.timerwheel.TimeoutMode;
import dev.timerwheel.WheelTimeout;
import dev.timerwheel.internal.method.Overrides.Property;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.core.env.Environment;
import org.springframework.util.StringValueResolver;

/** Turns the text of an annotation, and of the properties that override it, into {@link Limits}. Thread-safe. */
final class LimitReader {

    private static final String LIMIT = "timer-wheel.timeouts.limit";

    private final Overrides limits;
    private final Overrides modes;
    private final StringValueResolver placeholders;

    LimitReader(Environment environment, StringValueResolver placeholders) {
        this.limits = new Overrides(environment, LIMIT);
        this.modes = new Overrides(environment, "timer-wheel.timeouts.mode");
        this.placeholders = placeholders;
    }

    Limits read(AnnotatedMethod method) {
        WheelTimeout annotation = method.annotation();
        String name = name(method);
        String value = resolve(method, annotation.value());
        String gap = resolve(method, annotation.idle());
        Duration total = value.isEmpty() ? null : duration(method, "the limit '" + value + "'", value);
        Duration idle = gap.isEmpty() ? null : duration(method, "the idle limit '" + gap + "'", gap);
        Property override = limits.find(name);
        if (override != null) {
            total = duration(method, "the limit " + quote(override), override.value());
        } else if (value.isEmpty() && gap.isEmpty()) {
            throw method.mistake(
                    "has no limit", "Give it one, as in @WheelTimeout(\"2s\"), or set " + LIMIT + "." + name + ".");
        }
        String origin = override != null ? "property" : "annotation";
        Property mode = modes.find(name);
        return mode == null
                ? new Limits(name, total, idle, annotation.mode(), origin, "the mode " + annotation.mode())
                : new Limits(name, total, idle, mode(method, mode), origin, "the mode " + quote(mode));
    }

    /** Reads the properties again, for the methods that are read from now on. */
    void reload() {
        limits.reload();
        modes.reload();
    }

    /** Notes that the method's name is in use, without judging its annotation. */
    void reserve(AnnotatedMethod method) {
        reserve(name(method));
    }

    void reserve(String name) {
        limits.find(name);
        modes.find(name);
    }

    /** Returns the properties that no method read so far has a use for. */
    List<String> unusedProperties() {
        return Stream.concat(limits.unused().stream(), modes.unused().stream())
                .map(Property::fullName)
                .distinct()
                .toList();
    }

    private String name(AnnotatedMethod method) {
        String name = resolve(method, method.annotation().name());
        return name.isEmpty() ? method.label() : name;
    }

    private static TimeoutMode mode(AnnotatedMethod method, Property override) {
        try {
            return TimeoutMode.valueOf(override.value().strip().toUpperCase(Locale.ROOT));
        } catch (IllegalArgumentException e) {
            throw method.mistake(
                    "has the mode " + quote(override) + ", which does not exist",
                    "Write interrupt, cooperative or abandon.");
        }
    }

    private String resolve(AnnotatedMethod method, String text) {
        String resolved;
        try {
            resolved = Objects.requireNonNullElse(placeholders.resolveStringValue(text), "");
        } catch (IllegalArgumentException e) {
            throw unresolved(method, text);
        }
        // Without a placeholder configurer, Spring leaves what it cannot resolve in place.
        if (resolved.contains("${")) {
            throw unresolved(method, text);
        }
        return resolved.strip();
    }

    private static InvalidTimeoutException unresolved(AnnotatedMethod method, String text) {
        return method.mistake(
                "has '" + text + "', which cannot be resolved",
                "Set that property, or give the placeholder a default, as in ${my.limit:2s}.");
    }

    /** Returns null for {@code none}. */
    private static @Nullable Duration duration(AnnotatedMethod method, String described, String text) {
        try {
            return LimitText.parse(text);
        } catch (LimitText.Unreadable e) {
            throw method.mistake("has " + described + ", which " + e.problem, e.fix);
        }
    }

    private static String quote(Property property) {
        return "'" + property.value() + "' from " + (property.variable() ? "the environment variable for " : "")
                + property.fullName();
    }
}

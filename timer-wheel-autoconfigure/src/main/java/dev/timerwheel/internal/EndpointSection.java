package dev.timerwheel.internal;

import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * As a bean, adds a field to the endpoint's answer. Each record becomes an object, without its null components.
 *
 * @param value gives null to leave the field out
 */
public record EndpointSection(String field, Supplier<? extends @Nullable Object> value) {}

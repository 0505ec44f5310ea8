package dev.timerwheel.internal;

import java.util.List;
import java.util.function.Supplier;

/**
 * Internal. As a bean, adds a list to the endpoint's answer. Each record becomes an object, without its null components.
 *
 * @param field the name of the list
 */
public record EndpointSection(String field, Supplier<List<? extends Record>> entries) {}

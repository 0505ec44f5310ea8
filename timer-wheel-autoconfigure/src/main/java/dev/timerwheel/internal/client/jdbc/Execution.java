package dev.timerwheel.internal.client.jdbc;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What a statement runs. After a timeout, an equal execution is a retry and any other is clean-up.
 *
 * @param parameters their indexes and values in turn, or null if they were not noted
 */
record Execution(String sql, @Nullable List<@Nullable Object> parameters) {}

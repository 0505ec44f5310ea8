package dev.timerwheel.internal.client.jdbc;

import java.sql.SQLException;
import org.jspecify.annotations.Nullable;

/** A call of the pool or the driver. */
@FunctionalInterface
interface DriverCall<T extends @Nullable Object> {

    T call() throws SQLException;
}

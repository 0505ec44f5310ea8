package dev.timerwheel.internal.client.jdbc;

import dev.timerwheel.TimedCall;
import java.sql.SQLException;
import org.jspecify.annotations.Nullable;

/** A call of the pool or the driver. */
@FunctionalInterface
interface DriverCall<T extends @Nullable Object> extends TimedCall<T, SQLException> {}

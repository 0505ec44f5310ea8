/**
 * Internal. Carries a deadline to the database.
 *
 * <p>{@code Borrowing} bounds the wait for a connection. A {@code JdbcProxy} or a {@code Front} then stands before the
 * connection and all that it hands out. Each call is given a {@code Rule}, which the connection's {@code
 * ConnectionWatch} applies. A call that is in the driver at the deadline gets a {@code Rescue}.
 */
@NullMarked
package dev.timerwheel.internal.client.jdbc;

import org.jspecify.annotations.NullMarked;

/**
 * Internal. Carries a deadline to the database.
 *
 * <p>{@code Borrowing} bounds the wait for a connection. A {@code JdbcWrapper} and its {@code JdbcProxy} then stand before
 * the connection and all that it hands out. Each call is given a {@code Rule}, which the connection's {@code
 * ConnectionWatch} applies inside a {@code ConnectionWait}. A call that is in the driver at the deadline gets a {@code
 * Cancellation}. A session that {@code SessionState} finds dirty goes to {@code Eviction}.
 */
@NullMarked
package dev.timerwheel.internal.client.jdbc;

import org.jspecify.annotations.NullMarked;

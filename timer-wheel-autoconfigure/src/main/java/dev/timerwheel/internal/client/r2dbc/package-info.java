/** Internal. Carries the deadline to R2DBC: cancels a statement on PostgreSQL, and drops the connection elsewhere. */
@NullMarked
package dev.timerwheel.internal.client.r2dbc;

import org.jspecify.annotations.NullMarked;

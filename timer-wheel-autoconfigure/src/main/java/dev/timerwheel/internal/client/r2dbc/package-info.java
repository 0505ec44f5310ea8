/** Internal. Carries the deadline to R2DBC: cancels a statement, or drops its connection where the driver cannot. */
@NullMarked
package dev.timerwheel.internal.client.r2dbc;

import org.jspecify.annotations.NullMarked;

/**
 * Internal. The two timer wheels as plain data structures: no threads and no clock. Time is an argument, counted in
 * millisecond ticks from an origin that the caller picks.
 */
@NullMarked
package dev.timerwheel.internal.wheel;

import org.jspecify.annotations.NullMarked;

/**
 * Internal. Timed calls: the race between return and expiry, nested limits, interrupts, expiry hooks, and counts by
 * name. Start at {@link dev.timerwheel.internal.guard.CallSite}.
 */
@NullMarked
package dev.timerwheel.internal.guard;

import org.jspecify.annotations.NullMarked;

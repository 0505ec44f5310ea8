/**
 * Timers and timeouts on hierarchical timer wheels. Start at {@link dev.timerwheel.WheelTimeout} or
 * {@link dev.timerwheel.TimerTemplate}. Nothing here needs Spring.
 */
@NullMarked
package dev.timerwheel;

import org.jspecify.annotations.NullMarked;

/** Internal. The kinds of timer behind {@link dev.timerwheel.TimerTemplate}: one-shot, periodic, idle keys, and the executor view. */
@NullMarked
package dev.timerwheel.internal.timer;

import org.jspecify.annotations.NullMarked;

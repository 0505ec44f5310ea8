/** Internal. Stores and fires {@link dev.timerwheel.durable.DurableTimers}. */
@NullMarked
package dev.timerwheel.internal.durable;

import org.jspecify.annotations.NullMarked;

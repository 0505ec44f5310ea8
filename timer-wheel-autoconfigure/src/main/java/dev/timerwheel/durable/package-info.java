/**
 * Timers that are kept in the application's database. {@link dev.timerwheel.durable.DurableTimers} and
 * {@link dev.timerwheel.durable.DurableTimer} are supported; the rest is internal.
 */
@NullMarked
package dev.timerwheel.durable;

import org.jspecify.annotations.NullMarked;

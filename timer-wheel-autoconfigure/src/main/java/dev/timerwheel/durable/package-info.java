/** Timers that are kept in the application's database, and so outlive a deployment. */
@NullMarked
package dev.timerwheel.durable;

import org.jspecify.annotations.NullMarked;

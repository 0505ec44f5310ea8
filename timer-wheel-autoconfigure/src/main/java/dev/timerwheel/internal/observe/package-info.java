/** What the starter records of timers and timed calls: meters, observations, health, log lines and each name's history. */
@NullMarked
package dev.timerwheel.internal.observe;

import org.jspecify.annotations.NullMarked;

/** Spring's {@code TaskScheduler} on the wheel, and the routing of {@code @Scheduled} methods to it. */
@NullMarked
package dev.timerwheel.internal.scheduling;

import org.jspecify.annotations.NullMarked;

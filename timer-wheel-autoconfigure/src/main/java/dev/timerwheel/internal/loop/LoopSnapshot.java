package dev.timerwheel.internal.loop;

import org.jspecify.annotations.Nullable;

/**
 * Whether one context's loop keeps up. A stopped, unused or virtual-time loop is neither dead nor behind.
 *
 * @param dead whether the loop's thread has died or could not be started
 * @param behindMillis how long the oldest due slot has waited, or the loop has been inside callbacks, if that is longer
 * @param thread the loop's thread, if it has one
 */
public record LoopSnapshot(
        int id,
        String name,
        boolean dead,
        long behindMillis,
        @Nullable Thread thread) {}

/**
 * Internal. The event loops: a wheel context for each loop thread, the pools that run callbacks, the lowres cache and
 * the source of time. Other packages look inside through the records whose names end in {@code Snapshot}.
 */
@NullMarked
package dev.timerwheel.internal.loop;

import org.jspecify.annotations.NullMarked;

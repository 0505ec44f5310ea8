/** Holds servlet requests to their limits, and answers their timeouts. */
@NullMarked
package dev.timerwheel.internal.server.servlet;

import org.jspecify.annotations.NullMarked;

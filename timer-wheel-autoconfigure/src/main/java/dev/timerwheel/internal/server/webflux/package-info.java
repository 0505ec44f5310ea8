/** Holds WebFlux requests to their limits, and answers their timeouts. */
@NullMarked
package dev.timerwheel.internal.server.webflux;

import org.jspecify.annotations.NullMarked;

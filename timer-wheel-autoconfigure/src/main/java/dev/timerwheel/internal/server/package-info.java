/**
 * Puts limits on requests, carries a deadline over HTTP in both directions, and answers a timeout with 503. Only
 * {@link dev.timerwheel.internal.server.DeadlineRequestInterceptor} and {@link dev.timerwheel.internal.server.DeadlineRequestFactories} are
 * supported API.
 */
@NullMarked
package dev.timerwheel.internal.server;

import org.jspecify.annotations.NullMarked;

/**
 * Puts limits on requests, carries a deadline over HTTP in both directions, and answers a timeout with 503.
 */
@NullMarked
package dev.timerwheel.internal.server;

import org.jspecify.annotations.NullMarked;

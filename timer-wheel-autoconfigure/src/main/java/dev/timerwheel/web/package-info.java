/**
 * Puts limits on requests, carries a deadline over HTTP in both directions, and answers a timeout with 503. Only
 * {@link dev.timerwheel.web.DeadlineRequestInterceptor} and {@link dev.timerwheel.web.DeadlineRequestFactories} are
 * supported API.
 */
@NullMarked
package dev.timerwheel.web;

import org.jspecify.annotations.NullMarked;

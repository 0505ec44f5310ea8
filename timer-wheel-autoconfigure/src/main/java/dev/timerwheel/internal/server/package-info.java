/** Finds the limits of an incoming request, from its route and its caller's header, and decides the answer to a timeout. */
@NullMarked
package dev.timerwheel.internal.server;

import org.jspecify.annotations.NullMarked;

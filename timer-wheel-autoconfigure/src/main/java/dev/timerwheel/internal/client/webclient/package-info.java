/** Internal. Carries the deadline to {@code WebClient}. */
@NullMarked
package dev.timerwheel.internal.client.webclient;

import org.jspecify.annotations.NullMarked;

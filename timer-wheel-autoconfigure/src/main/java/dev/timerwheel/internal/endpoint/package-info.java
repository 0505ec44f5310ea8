/** The Actuator endpoint {@code timerwheel}, and the console that shows it in a browser. */
@NullMarked
package dev.timerwheel.internal.endpoint;

import org.jspecify.annotations.NullMarked;

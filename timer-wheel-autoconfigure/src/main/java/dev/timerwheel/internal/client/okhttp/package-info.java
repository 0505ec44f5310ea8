/** Carries the deadline to OkHttp: to the application's own clients, and to those beneath Spring AI's models. */
@NullMarked
package dev.timerwheel.internal.client.okhttp;

import org.jspecify.annotations.NullMarked;

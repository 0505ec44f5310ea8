/**
 * Internal. Says which of the application's clients a deadline reaches. Each package below this one carries it to one
 * kind of client, with the supported API alone.
 */
@NullMarked
package dev.timerwheel.internal.client;

import org.jspecify.annotations.NullMarked;

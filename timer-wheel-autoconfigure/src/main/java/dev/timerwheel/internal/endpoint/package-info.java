/** Internal. What an operator sees of a wheel: the endpoint, the meters, health, and the log of a blocked loop. */
@NullMarked
package dev.timerwheel.internal.endpoint;

import org.jspecify.annotations.NullMarked;

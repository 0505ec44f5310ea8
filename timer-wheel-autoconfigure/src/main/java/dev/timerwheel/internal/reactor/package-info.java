/** Internal. What timed streams share: how their deadline travels with Reactor. */
@NullMarked
package dev.timerwheel.internal.reactor;

import org.jspecify.annotations.NullMarked;

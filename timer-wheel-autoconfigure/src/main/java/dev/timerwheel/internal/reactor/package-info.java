/** Internal. Timed streams, how their call travels with Reactor, and the wait of a client that blocks no thread. */
@NullMarked
package dev.timerwheel.internal.reactor;

import org.jspecify.annotations.NullMarked;

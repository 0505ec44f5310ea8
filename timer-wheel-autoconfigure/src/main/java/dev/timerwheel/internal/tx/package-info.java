/** Internal. What a limit means for Spring's transactions: those that begin inside it, and one that it only joins. */
@NullMarked
package dev.timerwheel.internal.tx;

import org.jspecify.annotations.NullMarked;

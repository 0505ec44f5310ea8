/** Lets what libraries do to clean up after a call run past its deadline: releasing locks and evicting. */
@NullMarked
package dev.timerwheel.internal.cleanup;

import org.jspecify.annotations.NullMarked;

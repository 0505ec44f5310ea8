/** Internal, like every package below it: nothing here is supported, and all may change in any release. */
@NullMarked
package dev.timerwheel.internal;

import org.jspecify.annotations.NullMarked;

/** Internal. Carries a caller's context, such as its principal, request and locale, to the thread that goes on with its work. */
@NullMarked
package dev.timerwheel.internal.context;

import org.jspecify.annotations.NullMarked;

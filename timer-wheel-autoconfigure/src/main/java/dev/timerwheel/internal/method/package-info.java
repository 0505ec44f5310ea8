/**
 * Internal. Applies {@link dev.timerwheel.WheelTimeout} through Spring's proxies: finds and checks the annotated methods,
 * places their advice among that of others, and bounds each kind of return type.
 */
@NullMarked
package dev.timerwheel.internal.method;

import org.jspecify.annotations.NullMarked;

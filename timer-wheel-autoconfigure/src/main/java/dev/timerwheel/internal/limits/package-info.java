/**
 * What limit a name has now. Each of these beats those before it: the annotation or the route, the properties under
 * {@code timer-wheel.timeouts} as last refreshed, and an operator's override. The answer is always a {@code Policy}.
 */
@NullMarked
package dev.timerwheel.internal.limits;

import org.jspecify.annotations.NullMarked;

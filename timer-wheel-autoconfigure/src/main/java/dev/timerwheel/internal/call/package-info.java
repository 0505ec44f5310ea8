/**
 * Internal. Timed calls. A {@link dev.timerwheel.internal.call.CallSite} starts a {@link
 * dev.timerwheel.internal.call.Call} under a {@link dev.timerwheel.internal.call.Policy}, {@code CallState} decides
 * who wins it, and a {@link dev.timerwheel.internal.call.Binding} puts it on a thread. {@code BlockingCall}, {@code
 * AbandonedCall} and {@code FutureCall} adapt that to one shape of work each. A {@code ThinCall} puts off building a
 * blocking call until somebody needs it, and changes none of its rules.
 */
@NullMarked
package dev.timerwheel.internal.call;

import org.jspecify.annotations.NullMarked;

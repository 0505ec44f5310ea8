/** Carries the deadline to Feign's clients. */
@NullMarked
package dev.timerwheel.internal.client.feign;

import org.jspecify.annotations.NullMarked;

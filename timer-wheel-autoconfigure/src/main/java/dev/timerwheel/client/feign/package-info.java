/** Internal. Carries the deadline to Feign's clients. */
@NullMarked
package dev.timerwheel.client.feign;

import org.jspecify.annotations.NullMarked;

/** Carries the deadline to Spring AMQP's template, and keeps its interrupt away from the shared connection. */
@NullMarked
package dev.timerwheel.internal.client.rabbit;

import org.jspecify.annotations.NullMarked;

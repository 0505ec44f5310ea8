/** Carries the deadline to the producers of Spring Kafka. */
@NullMarked
package dev.timerwheel.internal.client.kafka;

import org.jspecify.annotations.NullMarked;

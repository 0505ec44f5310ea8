/** Keeps the deadline's interrupt away from ActiveMQ Classic. */
@NullMarked
package dev.timerwheel.internal.client.jms;

import org.jspecify.annotations.NullMarked;

/** Stops a request of Elasticsearch's client by cancelling it, in place of an interrupt. */
@NullMarked
package dev.timerwheel.internal.client.elasticsearch;

import org.jspecify.annotations.NullMarked;

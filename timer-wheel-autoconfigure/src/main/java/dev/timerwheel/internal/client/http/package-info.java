/**
 * Internal. Carries the deadline to Spring's HTTP clients. A blocking client keeps its own request factory, and with it
 * every setting, behind a wrapper. An interceptor would not do: it makes Spring buffer uploads, and sees no connection.
 */
@NullMarked
package dev.timerwheel.internal.client.http;

import org.jspecify.annotations.NullMarked;

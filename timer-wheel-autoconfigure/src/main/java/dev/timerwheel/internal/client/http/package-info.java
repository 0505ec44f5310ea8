/**
 * Carries the deadline to Spring's blocking HTTP clients. A client keeps its own request factory, and with it
 * every setting, behind a wrapper. An interceptor would not do: it makes Spring buffer uploads, and sees no connection.
 */
@NullMarked
package dev.timerwheel.internal.client.http;

import org.jspecify.annotations.NullMarked;

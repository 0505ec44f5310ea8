/**
 * What the adapters share: the switch, the endpoint's list, and how a bean is wrapped without breaking its application. Each
 * package below this one carries the deadline to one kind of client, with this package and the supported API alone.
 */
@NullMarked
package dev.timerwheel.internal.client;

import org.jspecify.annotations.NullMarked;

/** Carries the deadline to Spring Data's blocking Redis connections, on Lettuce and on Jedis. */
@NullMarked
package dev.timerwheel.internal.client.redis;

import org.jspecify.annotations.NullMarked;

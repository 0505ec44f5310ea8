/** Internal. Carries the deadline to Spring Data's blocking Redis connections, on Lettuce and on Jedis. */
@NullMarked
package dev.timerwheel.client.redis;

import org.jspecify.annotations.NullMarked;

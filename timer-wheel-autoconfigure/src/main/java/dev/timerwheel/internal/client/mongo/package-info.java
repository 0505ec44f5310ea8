/** Carries the deadline to Spring Data's blocking MongoDB access, as the driver's own operation timeout. */
@NullMarked
package dev.timerwheel.internal.client.mongo;

import org.jspecify.annotations.NullMarked;

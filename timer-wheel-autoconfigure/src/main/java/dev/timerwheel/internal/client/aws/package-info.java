/** Carries the deadline to the blocking clients of the AWS SDK 2. */
@NullMarked
package dev.timerwheel.internal.client.aws;

import org.jspecify.annotations.NullMarked;

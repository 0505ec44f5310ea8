/** Internal. Carries the deadline over gRPC, in both directions. */
@NullMarked
package dev.timerwheel.internal.client.grpc;

import org.jspecify.annotations.NullMarked;

/** Internal. Carries the deadline to gRPC's channels. */
@NullMarked
package dev.timerwheel.internal.client.grpc;

import org.jspecify.annotations.NullMarked;

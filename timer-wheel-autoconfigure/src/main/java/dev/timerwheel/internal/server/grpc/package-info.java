/** Internal. Makes a gRPC caller's deadline the current one. */
@NullMarked
package dev.timerwheel.internal.server.grpc;

import org.jspecify.annotations.NullMarked;

package dev.timerwheel.internal.endpoint;

import org.jspecify.annotations.Nullable;

/** Internal. Keeps the tracing library, which is optional, out of the classes that every application loads. */
@FunctionalInterface
public interface TraceIds {

    /** Returns the id of this thread's trace, if it has one. */
    @Nullable
    String current();
}

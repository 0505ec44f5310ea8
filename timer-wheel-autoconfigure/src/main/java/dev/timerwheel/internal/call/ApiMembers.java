package dev.timerwheel.internal.call;

import dev.timerwheel.Deadline;
import dev.timerwheel.WheelTimeoutException;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.invoke.VarHandle;
import org.jspecify.annotations.Nullable;

/** Reaches the private members of the API's classes, so that those show users nothing internal. */
public final class ApiMembers {

    private static final VarHandle PROVENANCE = field(WheelTimeoutException.class, "provenance");
    private static final VarHandle CALL = field(Deadline.class, "call");
    private static final VarHandle COPY_OF = field(Deadline.class, "copyOf");
    private static final MethodHandle NEW_DEADLINE;

    static {
        try {
            NEW_DEADLINE = MethodHandles.privateLookupIn(Deadline.class, MethodHandles.lookup())
                    .findConstructor(
                            Deadline.class, MethodType.methodType(void.class, Call.class, CallStack.Shown.class));
        } catch (ReflectiveOperationException e) {
            throw new ExceptionInInitializerError(e);
        }
    }

    private ApiMembers() {}

    public static VarHandle field(Class<?> type, String name) {
        try {
            return MethodHandles.privateLookupIn(type, MethodHandles.lookup())
                    .unreflectVarHandle(type.getDeclaredField(name));
        } catch (ReflectiveOperationException e) {
            throw new IllegalStateException(e);
        }
    }

    /** Returns a call's deadline. {@code copyOf} is set if it is read from a thread for a snapshot of its thread-locals. */
    public static Deadline newDeadline(Call call, CallStack.@Nullable Shown copyOf) {
        try {
            return (Deadline) NEW_DEADLINE.invokeExact(call, copyOf);
        } catch (RuntimeException | Error e) {
            throw e;
        } catch (Throwable e) {
            throw new IllegalStateException(e);
        }
    }

    public static Call callOf(Deadline deadline) {
        return (Call) CALL.get(deadline);
    }

    public static CallStack.@Nullable Shown copyOf(Deadline deadline) {
        return (CallStack.Shown) COPY_OF.get(deadline);
    }

    /** Returns null unless a timed call has made this very exception. */
    public static @Nullable Provenance provenanceOf(@Nullable Throwable failure) {
        return failure instanceof WheelTimeoutException timeout ? (Provenance) PROVENANCE.get(timeout) : null;
    }

    static WheelTimeoutException withProvenance(WheelTimeoutException timeout, Provenance provenance) {
        PROVENANCE.set(timeout, provenance);
        return timeout;
    }
}

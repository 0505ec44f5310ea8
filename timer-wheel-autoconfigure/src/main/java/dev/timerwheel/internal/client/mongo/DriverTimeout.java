package dev.timerwheel.internal.client.mongo;

import dev.timerwheel.Wait;
import dev.timerwheel.internal.Classes;
import dev.timerwheel.internal.client.PrivateField;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Changes the timeout that an open cursor gives each batch, or a transaction its rollback. The driver has no way to, and
 * would cut both by the time that was left when they began.
 */
final class DriverTimeout {

    private static final PrivateField<Object> MILLIS = field("internal.TimeoutSettings", "timeoutMS");

    /** From a cursor or a session to its settings. Each kind passes through some of these. */
    private static final List<PrivateField<Object>> PATH = List.of(
            field("client.internal.MongoMappingCursor", "proxied"),
            field("client.internal.MongoBatchCursorAdapter", "batchCursor"),
            field("client.internal.MongoChangeStreamCursorImpl", "batchCursor"),
            field("internal.operation.CommandBatchCursor", "operationContext"),
            field(
                    "internal.operation.ChangeStreamBatchCursor",
                    Classes.isPresent("com.mongodb.internal.operation.Cursor")
                            ? "initialOperationContext"
                            : "timeoutContext"),
            field("internal.session.BaseClientSessionImpl", "timeoutContext"),
            field("internal.connection.OperationContext", "timeoutContext"),
            field("internal.TimeoutContext", "timeoutSettings"));

    private DriverTimeout() {}

    static void requireFields() {
        PrivateField.require(MILLIS);
        PATH.forEach(PrivateField::require);
    }

    /**
     * Gives it the wait's time but at least {@code leastMillis}, or the application's own timeout if that is shorter.
     * Not for a cursor whose timeout is not ours, which may share its settings with the client.
     */
    static void renew(Object cursorOrSession, Wait wait, @Nullable Long own, long leastMillis) {
        Long ours = MongoProxy.timeoutMillis(wait, own, leastMillis);
        Object reached = cursorOrSession;
        for (PrivateField<Object> step : PATH) {
            for (Object next = step.get(reached); next != null; next = step.get(reached)) {
                reached = next;
            }
        }
        if (MILLIS.get(reached) != null) {
            MILLIS.set(reached, ours != null ? ours : Objects.requireNonNullElse(own, 0L)); // zero means none
        }
    }

    private static PrivateField<Object> field(String owner, String name) {
        return new PrivateField<>("com.mongodb." + owner, name, Object.class);
    }
}

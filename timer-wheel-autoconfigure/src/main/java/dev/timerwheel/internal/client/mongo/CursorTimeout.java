package dev.timerwheel.internal.client.mongo;

import dev.timerwheel.internal.Classes;
import dev.timerwheel.internal.client.PrivateField;
import java.util.List;

/**
 * Changes the timeout that an open cursor gives each batch. The driver has no way to, and a download would then be cut
 * by the time that was left when it began, long after its call has returned.
 */
final class CursorTimeout {

    private static final PrivateField<Object> MILLIS = field("internal.TimeoutSettings", "timeoutMS");

    /** From a cursor to its settings. Each kind of cursor passes through some of these. */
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
            field("internal.connection.OperationContext", "timeoutContext"),
            field("internal.TimeoutContext", "timeoutSettings"));

    private CursorTimeout() {}

    static void requireFields() {
        PrivateField.require(MILLIS);
        PATH.forEach(PrivateField::require);
    }

    /** Only for a cursor that we gave its timeout: another may share its settings with the client. Zero means none. */
    static void set(Object cursor, long millis) {
        Object reached = cursor;
        for (PrivateField<Object> step : PATH) {
            for (Object next = step.get(reached); next != null; next = step.get(reached)) {
                reached = next;
            }
        }
        if (MILLIS.get(reached) != null) {
            MILLIS.set(reached, millis);
        }
    }

    private static PrivateField<Object> field(String owner, String name) {
        return new PrivateField<>("com.mongodb." + owner, name, Object.class);
    }
}

package dev.timerwheel.internal.client.mongo;

import com.mongodb.client.MongoCursor;
import dev.timerwheel.Deadline;
import dev.timerwheel.Wait;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A cursor. Each batch gets the time that is left where it is fetched, and outside a limit the application's timeout. */
final class GuardedCursor extends MongoProxy {

    /** For telling the server that the cursor is closed, even at the deadline. */
    private static final long CLOSE_MILLIS = 250;

    private final @Nullable GuardedStore timedBy;

    /** @param timedBy the cursor's store, if we have given the cursor its timeout */
    GuardedCursor(Object cursor, @Nullable GuardedStore timedBy) {
        super(cursor);
        this.timedBy = timedBy;
    }

    @Override
    @SuppressWarnings("unchecked")
    @Nullable
    Object handle(Invocation call) {
        switch (call.method().getName()) {
            case "hasNext", "next", "tryNext" -> {
                try (Wait wait = Deadline.waitFor("mongo").forceInterrupt()) {
                    setTimeout(wait, 0);
                    return perform(wait, () -> call.on(target));
                }
            }
            case "close" -> {
                // On an interrupted thread the driver sends nothing, and the server would keep the cursor.
                try (Wait wait = Deadline.waitFor("mongo").neverRefuse()) {
                    setTimeout(wait, CLOSE_MILLIS);
                    return wait.call(() -> call.on(target));
                }
            }
            case "forEachRemaining" -> {
                try (MongoCursor<?> rows = (MongoCursor<?>) self()) {
                    while (rows.hasNext()) {
                        ((Consumer<Object>) call.arguments().get(0)).accept(rows.next());
                    }
                }
                return null;
            }
            default -> {
                return call.on(target);
            }
        }
    }

    private void setTimeout(Wait wait, long leastMillis) {
        if (timedBy != null && (leastMillis > 0 || ((MongoCursor<?>) target).available() == 0)) {
            DriverTimeout.renew(target, wait, timedBy.ownTimeoutMillis(), leastMillis);
        }
    }
}

package dev.timerwheel.internal.client.mongo;


import com.mongodb.client.ClientSession;
import dev.timerwheel.Deadline;
import dev.timerwheel.Wait;
import org.jspecify.annotations.Nullable;

/** A session. It knows whether its transaction has written, and whether that began as clean-up. */
final class GuardedSession extends Guarded {

    boolean hasWritten;
    private boolean isCleanUp;

    GuardedSession(ClientSession session) {
        super(session);
    }

    @Override
    @Nullable
    Object handle(Object proxy, Invocation call) {
        return switch (call.method().getName()) {
            case "close", "abortTransaction" -> release(call);
            case "startTransaction", "withTransaction", "commitTransaction" -> transact(call);
            default -> call.on(target);
        };
    }

    /** On an interrupted thread the driver sends nothing, and the server would keep the locks. */
    private @Nullable Object release(Invocation call) {
        try (Wait wait = Deadline.waitFor("mongo").neverRefuse()) {
            return wait.call(() -> call.on(target));
        }
    }

    private @Nullable Object transact(Invocation call) {
        try (Wait wait = Deadline.waitFor("mongo")) {
            if (!call.is("commitTransaction")) {
                hasWritten = false;
                isCleanUp = wait.isCleanUp();
            } else if (!isCleanUp) {
                Deadline.current().ifPresent(Deadline::check); // it was open at the deadline
            }
            wait.check();
            try {
                if (call.is("commitTransaction")) {
                    return wait.holdInterrupt().call(() -> call.on(target)); // an interrupt would leave it in doubt
                }
                wait.end(); // the body of withTransaction is the application's time
                return call.on(target);
            } finally {
                if (hasWritten) {
                    wait.mayTakeEffect();
                }
            }
        }
    }
}

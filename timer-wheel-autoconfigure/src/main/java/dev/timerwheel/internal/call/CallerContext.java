package dev.timerwheel.internal.call;

import io.micrometer.context.ContextSnapshot;
import io.micrometer.context.ContextSnapshotFactory;
import java.util.concurrent.Executor;

/** What a calling thread carries, for work that goes on without it. */
public interface CallerContext {

    /** The thread-locals that are registered with Micrometer's context propagation. It knows of no transactions. */
    CallerContext THREAD_LOCALS = new CallerContext() {
        private final ContextSnapshotFactory snapshots =
                ContextSnapshotFactory.builder().build();

        @Override
        public Executor capture() {
            ContextSnapshot snapshot = snapshots.captureAll();
            return task -> snapshot.wrap(task).run();
        }

        @Override
        public boolean inTransaction() {
            return false;
        }
    };

    /** Returns an executor that runs a task at once, on whichever thread calls it, in this thread's present context. */
    Executor capture();

    /** Like {@link #capture}, with all that the user's own code may need there. The result serves for one task. */
    default Executor captureForWork() {
        return capture();
    }

    /** Returns whether this thread is in a transaction, which work on another thread would not be part of. */
    boolean inTransaction();
}

package dev.timerwheel.aspect;

import dev.timerwheel.internal.guard.CallerContext;
import io.micrometer.context.ContextRegistry;
import io.micrometer.context.ContextSnapshot;
import io.micrometer.context.ContextSnapshotFactory;
import io.micrometer.context.integration.Slf4jThreadLocalAccessor;
import java.util.concurrent.Executor;
import org.springframework.util.ClassUtils;

/** A caller's MDC, its transaction, and all that is registered with Micrometer's context propagation. */
enum SpringCallerContext implements CallerContext {
    INSTANCE;

    private static final ContextSnapshotFactory REGISTERED =
            ContextSnapshotFactory.builder().build();

    // In the global registry the MDC would also travel through the application's own executors and Reactor chains.
    private static final ContextSnapshotFactory LOGGING =
            ContextSnapshotFactory.builder().contextRegistry(loggingRegistry()).build();

    @Override
    public Executor capture() {
        return captureWith();
    }

    /** Like {@link #capture}, with the values of these contexts, such as Reactor's, over those of the thread. */
    Executor captureWith(Object... contexts) {
        ContextSnapshot logging = LOGGING.captureAll();
        ContextSnapshot registered = REGISTERED.captureAll(contexts);
        // The MDC first: restoring a trace adds to it.
        return task -> logging.wrap(registered.wrap(task)).run();
    }

    @Override
    public boolean inTransaction() {
        return Transactions.isActive();
    }

    private static ContextRegistry loggingRegistry() {
        ContextRegistry registry = new ContextRegistry();
        return ClassUtils.isPresent("org.slf4j.MDC", ContextRegistry.class.getClassLoader())
                ? registry.registerThreadLocalAccessor(new Slf4jThreadLocalAccessor())
                : registry;
    }
}

package dev.timerwheel.internal.context;

import dev.timerwheel.Deadline;
import dev.timerwheel.internal.Classes;
import dev.timerwheel.internal.call.CallerContext;
import io.micrometer.context.ContextRegistry;
import io.micrometer.context.ContextSnapshot;
import io.micrometer.context.ContextSnapshotFactory;
import io.micrometer.context.integration.Slf4jThreadLocalAccessor;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.context.i18n.LocaleContext;
import org.springframework.context.i18n.LocaleContextHolder;
import org.springframework.context.i18n.SimpleTimeZoneAwareLocaleContext;
import org.springframework.context.i18n.TimeZoneAwareLocaleContext;
import org.springframework.core.task.TaskDecorator;

/** What a caller carries in one Spring application, and how that application's transactions meet a limit. */
public final class SpringCallerContext implements CallerContext {

    /** For a wheel that no application context has prepared. */
    public static final SpringCallerContext PLAIN = new SpringCallerContext(List::of, () -> false, false);

    private static final boolean SERVLETS = Classes.isPresent("jakarta.servlet.Servlet")
            && Classes.isPresent("org.springframework.web.context.request.RequestContextHolder");

    private static final ContextSnapshotFactory REGISTERED = ContextSnapshotFactory.builder()
            .captureKeyPredicate(key -> key != Deadline.class)
            .build();

    // In the global registry the MDC would also travel through the application's own executors and Reactor chains.
    private static final ContextSnapshotFactory LOGGING =
            ContextSnapshotFactory.builder().contextRegistry(loggingRegistry()).build();

    /** Whether the JDBC adapter is on, so that a limit can cover all that precedes the database's COMMIT. */
    public final boolean limitsCommit;

    /** How many reactive transactions have begun. */
    public final AtomicLong reactiveTransactions = new AtomicLong();

    private final Supplier<List<TaskDecorator>> decorators;
    private final BooleanSupplier inTransaction;

    public SpringCallerContext(
            Supplier<List<TaskDecorator>> decorators, BooleanSupplier inTransaction, boolean limitsCommit) {
        this.decorators = decorators;
        this.inTransaction = inTransaction;
        this.limitsCommit = limitsCommit;
    }

    @Override
    public Executor capture() {
        return captureWith();
    }

    @Override
    public Executor captureForWork() {
        return captureForWorkWith();
    }

    @Override
    public boolean inTransaction() {
        return inTransaction.getAsBoolean();
    }

    /** Like {@link #capture}, with the values of these contexts, such as Reactor's, over those of the thread. */
    public Executor captureWith(Object... contexts) {
        ContextSnapshot logging = LOGGING.captureAll();
        ContextSnapshot registered = REGISTERED.captureAll(contexts);
        // The MDC first: restoring a trace adds to it.
        return task -> logging.wrap(registered.wrap(task)).run();
    }

    /** Like {@link #captureWith}, and with the locale, the request and what task decorators carry. For one task. */
    public Executor captureForWorkWith(Object... contexts) {
        Executor decorated = captureDecorators();
        Executor locale = captureLocale();
        Executor request = SERVLETS ? CallersRequest.capture() : Runnable::run;
        Executor registered = captureWith(contexts);
        return task -> decorated.execute(() -> locale.execute(() -> request.execute(() -> registered.execute(task))));
    }

    /** A decorator reads the caller's thread as it wraps a task, so it gets a stand-in now and the real one later. */
    private Executor captureDecorators() {
        List<TaskDecorator> all = decorators.get();
        if (all.isEmpty()) {
            return Runnable::run;
        }
        AtomicReference<@Nullable Runnable> next = new AtomicReference<>();
        // Detached, since one of them may be Deadline::propagating.
        Runnable decorated = Deadline.detached(() -> {
            Runnable wrapped =
                    () -> Objects.requireNonNull(next.getAndSet(null)).run();
            for (TaskDecorator decorator : all) {
                try {
                    wrapped = decorator.decorate(wrapped);
                } catch (RuntimeException e) {
                    // Such as one that needs a request. It was written for executors, and must not fail a timed call.
                    LogFactory.getLog(SpringCallerContext.class).debug("Left out the task decorator " + decorator, e);
                }
            }
            return wrapped;
        });
        return task -> {
            next.set(task);
            decorated.run();
            if (next.get() != null) {
                throw new IllegalStateException("A TaskDecorator bean did not run its task: one of " + all);
            }
        };
    }

    private static Executor captureLocale() {
        LocaleContext live = LocaleContextHolder.getLocaleContext();
        if (live == null) {
            return Runnable::run;
        }
        // Spring MVC's own would ask the request, which may be over by then.
        LocaleContext copy = new SimpleTimeZoneAwareLocaleContext(
                live.getLocale(), live instanceof TimeZoneAwareLocaleContext zoned ? zoned.getTimeZone() : null);
        return task -> {
            LocaleContext before = LocaleContextHolder.getLocaleContext();
            LocaleContextHolder.setLocaleContext(copy);
            try {
                task.run();
            } finally {
                LocaleContextHolder.setLocaleContext(before);
            }
        };
    }

    private static ContextRegistry loggingRegistry() {
        ContextRegistry registry = new ContextRegistry();
        return Classes.isPresent("org.slf4j.MDC")
                ? registry.registerThreadLocalAccessor(new Slf4jThreadLocalAccessor())
                : registry;
    }
}

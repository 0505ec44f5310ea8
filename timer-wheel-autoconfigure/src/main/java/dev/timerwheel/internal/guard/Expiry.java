package dev.timerwheel.internal.guard;

import dev.timerwheel.internal.loop.Engine;
import dev.timerwheel.internal.loop.Waiter;
import java.time.Duration;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CancellationException;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** What happens when one scope expires. Made on demand, since most calls just return. Thread-safe. */
final class Expiry {

    /**
     * How long the interrupt waits for the hooks. A hook stops work cleanly, and should get there first: on a virtual
     * thread the interrupt closes the socket, and then a statement can no longer be cancelled through it.
     */
    private static final Duration HOOKS_HEAD_START = Duration.ofMillis(50);

    private final Scope scope;
    private final Engine engine;

    /** The latest exception made for this scope, by which it is recognised on its way out of the body. */
    volatile @Nullable RuntimeException thrown;

    // Guarded by this object's monitor.
    private final Set<Hook> hooks = new LinkedHashSet<>();
    private @Nullable Runnable onExpiry;
    private @Nullable Consumer<? super CancellationException> onClose;
    private CallStats.@Nullable OverrunKey overrun;
    private boolean delivered;

    Expiry(Scope scope) {
        this.scope = scope;
        this.engine = scope.site.guard.engine;
    }

    synchronized void add(Hook hook) {
        hooks.add(hook);
    }

    synchronized void remove(Hook hook) {
        hooks.remove(hook);
    }

    void listen(Runnable expired, Consumer<? super CancellationException> closed) {
        synchronized (this) {
            if (!delivered) {
                onExpiry = expired;
                onClose = closed;
                return;
            }
        }
        engine.runUrgently(expired);
    }

    /** Tells the listener, starts the hooks and then, if asked, interrupts. Each runs apart, as any may block. */
    void deliver(boolean interrupt) {
        Runnable listener;
        synchronized (this) {
            // A check() that races with the wheel's closing gets here beside the closing thread.
            if (delivered) {
                return;
            }
            delivered = true;
            listener = onExpiry;
            CallStats stats = scope.site.stats;
            if (stats != null && !scope.hasEnded()) {
                overrun = stats.beginOverrun(scope);
            }
        }
        if (listener != null) {
            engine.runUrgently(listener);
        }
        List<Hook> started = startHooks();
        if (interrupt) {
            long endNanos = System.nanoTime() + HOOKS_HEAD_START.toNanos();
            started.forEach(hook -> hook.await(endNanos - System.nanoTime()));
            scope.interruptThread();
        }
    }

    /** See {@link Waiter#fail}. */
    void wheelClosed(CancellationException cause) {
        Consumer<? super CancellationException> listener;
        synchronized (this) {
            listener = onClose;
        }
        if (listener != null) {
            listener.accept(cause);
        }
    }

    /** Closes the scope's own hooks. After an expiry they run first, since they may guard work on other threads. */
    void end(boolean expired) {
        synchronized (this) {
            CallStats stats = scope.site.stats;
            if (stats != null && overrun != null) {
                stats.endOverrun(overrun);
                overrun = null;
            }
        }
        for (Hook hook : expired ? startHooks() : hooks()) {
            if (hook.belongsTo(scope)) {
                hook.close();
            }
        }
    }

    private List<Hook> startHooks() {
        List<Hook> all = hooks();
        all.forEach(hook -> hook.start(engine));
        return all;
    }

    private synchronized List<Hook> hooks() {
        return List.copyOf(hooks);
    }
}

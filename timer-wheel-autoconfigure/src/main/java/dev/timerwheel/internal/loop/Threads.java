package dev.timerwheel.internal.loop;

import java.lang.ref.WeakReference;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Starts an engine's threads and remembers them, so that closing can interrupt and await them. Thread-safe. */
final class Threads {

    private static final int MIN_SWEEP_SIZE = 64;

    // Weak, because a thread that has ended can still refer to its task. A thread does not remove itself, as close()
    // could then return while it is still alive.
    private final Set<WeakReference<Thread>> started = ConcurrentHashMap.newKeySet();
    private volatile int sweepSize = MIN_SWEEP_SIZE;

    private final @Nullable ClassLoader contextClassLoader =
            Thread.currentThread().getContextClassLoader();
    private final Consumer<Thread> starter;

    Threads(Consumer<Thread> starter) {
        this.starter = starter;
    }

    /** Returns a factory of platform threads that inherit no thread-local value from whoever happens to need them. */
    static ThreadFactory named(String prefix) {
        AtomicInteger count = new AtomicInteger();
        return task -> new Thread(null, task, prefix + count.getAndIncrement(), 0, false);
    }

    @SuppressWarnings("ThreadPriorityCheck") // undoes what the thread inherited
    void start(Thread thread) {
        thread.setDaemon(true);
        thread.setPriority(Thread.NORM_PRIORITY);
        thread.setContextClassLoader(contextClassLoader);
        if (started.size() >= sweepSize) {
            started.removeIf(Threads::hasEnded);
            sweepSize = Math.max(MIN_SWEEP_SIZE, 2 * started.size());
        }
        WeakReference<Thread> entry = new WeakReference<>(thread);
        started.add(entry);
        try {
            starter.accept(thread);
        } catch (RuntimeException | Error e) {
            started.remove(entry);
            throw e;
        }
    }

    /** Interrupts every thread but the calling one and waits for them. Returns those that are still alive. */
    List<Thread> interruptAndAwait(Duration patience) {
        long endNanos = System.nanoTime() + patience.toNanos();
        List<Thread> others = others();
        others.forEach(Thread::interrupt);
        while (!others.isEmpty() && endNanos - System.nanoTime() > 0) {
            others.forEach(thread -> join(thread, endNanos));
            others = others();
        }
        started.removeIf(Threads::hasEnded);
        return others;
    }

    /** Waits for a thread until {@code endNanos}, keeping but not heeding an interrupt. */
    static void join(Thread thread, long endNanos) {
        boolean interrupted = false;
        while (thread.isAlive() && endNanos - System.nanoTime() > 0) {
            try {
                TimeUnit.NANOSECONDS.timedJoin(thread, endNanos - System.nanoTime());
            } catch (InterruptedException e) {
                interrupted = true;
            }
        }
        if (interrupted) {
            Thread.currentThread().interrupt();
        }
    }

    private static boolean hasEnded(WeakReference<Thread> entry) {
        Thread thread = entry.get();
        return thread == null || thread.getState() == Thread.State.TERMINATED;
    }

    private List<Thread> others() {
        return started.stream()
                .map(WeakReference::get)
                .filter(Objects::nonNull)
                .filter(thread -> thread != Thread.currentThread() && thread.isAlive())
                .toList();
    }
}

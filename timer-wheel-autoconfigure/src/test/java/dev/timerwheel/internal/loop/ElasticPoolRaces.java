package dev.timerwheel.internal.loop;

import static dev.timerwheel.races.Race.explore;
import static dev.timerwheel.races.Race.inParallel;
import static dev.timerwheel.races.Race.require;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/**
 * Tasks against a pool's threads as they rest, retire or block. A task that is left in the queue is a deadlock, which
 * Lincheck reports. It lets a timed park end at any time, so these races cannot find a wake-up that only comes late.
 */
class ElasticPoolRaces {

    private static final long NO_KEEP_ALIVE = 0;
    private static final long LONG_KEEP_ALIVE = Long.MAX_VALUE / 2;

    @Test
    @Tag("quick")
    void taskAgainstTheOnlyThreadRetiring() {
        explore(() -> twoTasksInTurn(new Pool(1, NO_KEEP_ALIVE)));
    }

    @Test
    void taskAgainstTheOnlyThreadGoingToRest() {
        explore(() -> twoTasksInTurn(new Pool(1, LONG_KEEP_ALIVE)));
    }

    @Test
    void taskAgainstTheOneBeforeItBlocking() {
        explore(() -> {
            Pool pool = new Pool(2, NO_KEEP_ALIVE);
            Semaphore gate = new Semaphore(0);

            pool.execute(gate::acquireUninterruptibly);
            pool.execute(gate::release);

            pool.ended.acquireUninterruptibly(2);
            pool.closeAndCheck();
        });
    }

    @Test
    void taskAgainstClose() {
        explore(() -> {
            Pool pool = new Pool(1, LONG_KEEP_ALIVE);

            inParallel(pool.subject::close, () -> {
                try {
                    pool.execute(() -> {});
                } catch (RejectedExecutionException expected) {
                    // Then it must not run.
                }
            });

            pool.closeAndCheck();
        });
    }

    private static void twoTasksInTurn(Pool pool) {
        for (int i = 0; i < 2; i++) {
            pool.execute(() -> {});
            pool.ended.acquireUninterruptibly();
        }
        pool.closeAndCheck();
    }

    private static final class Pool {

        final Semaphore ended = new Semaphore(0);
        final ElasticPool subject;

        private final List<Thread> started = new ArrayList<>(); // written under the subject's lock
        private final AtomicInteger owed = new AtomicInteger();

        Pool(int maxThreads, long keepAliveNanos) {
            Threads threads = new Threads(thread -> {
                started.add(thread);
                thread.start();
            });
            subject = new ElasticPool(threads, Thread::new, maxThreads, keepAliveNanos, () -> 0);
        }

        void execute(Runnable task) {
            subject.execute(() -> {
                task.run();
                owed.decrementAndGet();
                ended.release();
            });
            owed.incrementAndGet();
        }

        void closeAndCheck() {
            subject.close();
            try {
                for (Thread thread : started) {
                    thread.join();
                }
            } catch (InterruptedException e) {
                throw new AssertionError(e);
            }
            require(owed.get() == 0, "a task runs once if it was accepted, and otherwise never");
        }
    }
}

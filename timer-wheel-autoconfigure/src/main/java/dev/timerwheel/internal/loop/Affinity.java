package dev.timerwheel.internal.loop;

/**
 * Maps threads to contexts. A thread's context never changes, and nothing is stored in or for any one thread, so
 * virtual threads cost nothing.
 */
final class Affinity {

    private static final int LEAST_CLASSES = 256;

    private final int contexts;

    // Thread ids are sorted into classes, which get their contexts in turn as they first appear. Taking the id modulo
    // the number of contexts instead would leave it to chance whether a few busy threads share one.
    // Each entry is the index plus one, written once under this object's monitor.
    private final int[] assigned;
    private int next;

    Affinity(int contexts) {
        this.contexts = contexts;
        this.assigned = new int[Math.max(LEAST_CLASSES, 2 * Integer.highestOneBit(contexts))];
    }

    @SuppressWarnings("deprecation") // threadId() needs Java 19
    static int classOf(Thread thread, int classes) {
        return (int) thread.getId() & (classes - 1);
    }

    /** Returns the number of classes: a power of two. */
    int classes() {
        return assigned.length;
    }

    /** Returns the calling thread's context: for a loop thread, the one that it drives. */
    int contextIndex() {
        Thread thread = Thread.currentThread();
        if (thread instanceof Driver driver && driver.context.engine.affinity == this) {
            return driver.context.id;
        }
        int idClass = classOf(thread, classes());
        int entry = assigned[idClass];
        return (entry != 0 ? entry : assign(idClass)) - 1;
    }

    private synchronized int assign(int idClass) {
        if (assigned[idClass] == 0) {
            assigned[idClass] = next++ % contexts + 1;
        }
        return assigned[idClass];
    }
}

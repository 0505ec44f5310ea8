package dev.timerwheel.internal.scheduling;

import java.util.concurrent.Semaphore;

/**
 * Keeps the JVM running. The wheel's threads are daemons, unlike those of Spring's thread-pool scheduler, so an
 * application that has nothing but jobs would otherwise exit as soon as it had started. Thread-safe.
 */
final class KeepAlive {

    private final Semaphore released = new Semaphore(0);

    private boolean startedOrReleased; // guarded by this object's monitor

    /** Takes effect once, and never after {@link #release}. */
    synchronized void hold() {
        if (!startedOrReleased) {
            Thread thread = new Thread(null, released::acquireUninterruptibly, "timer-wheel-keep-alive", 0, false);
            thread.setDaemon(false);
            thread.setContextClassLoader(null);
            thread.start();
            startedOrReleased = true;
        }
    }

    synchronized void release() {
        startedOrReleased = true;
        released.release();
    }
}

package dev.timerwheel.internal.timer;

import dev.timerwheel.IdleTimeouts;
import dev.timerwheel.internal.loop.Route;
import dev.timerwheel.internal.loop.Timer;
import dev.timerwheel.internal.loop.Waiter;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.RejectedExecutionException;
import java.util.function.Consumer;

/** A map with one timer for each key. A touch is a look-up and at most one CAS; the wheel catches up later. */
public final class IdleKeys<K> implements IdleTimeouts<K> {

    /*
     * A key stays known from the firing of its timer until the callback begins. In that gap a touch, a removal and the
     * callback race, and the entry's monitor picks the winner: a touch arms the timer again, and the other two disarm
     * it for good.
     */

    private final ConcurrentHashMap<K, Entry> entries = new ConcurrentHashMap<>();
    private final Route route;
    private final long idleNanos;
    private final Consumer<? super K> onIdle;

    private volatile boolean closed;

    public IdleKeys(Route route, long idleNanos, Consumer<? super K> onIdle) {
        this.route = route;
        this.idleNanos = idleNanos;
        this.onIdle = onIdle;
    }

    @Override
    public void touch(K key) {
        Entry known = entries.get(Objects.requireNonNull(key, "key"));
        if (known == null || !known.renew()) {
            add(key);
        }
    }

    @Override
    public boolean remove(K key) {
        Entry entry = entries.remove(Objects.requireNonNull(key, "key"));
        return entry != null && entry.end();
    }

    @Override
    public int size() {
        return entries.size();
    }

    @Override
    public void close() {
        closed = true;
        entries.keySet().forEach(this::remove);
    }

    private void add(K key) {
        Entry fresh = new Entry(key);
        while (!closed) {
            // Armed inside the map's operation, so that no other thread finds an entry that is not yet in the wheel.
            Entry entry = entries.computeIfAbsent(key, absent -> fresh.start());
            if (entry != fresh && !entry.renew()) {
                entries.remove(key, entry);
            } else if (closed) {
                remove(key);
            } else {
                return;
            }
        }
        throw new RejectedExecutionException("These idle timeouts are closed");
    }

    private final class Entry extends Timer implements Waiter {

        private final K key;

        Entry(K key) {
            super(route.lane());
            this.key = key;
        }

        Entry start() {
            arm(nowNanos(idleNanos), idleNanos);
            return this;
        }

        /** Returns false if this entry has ended. */
        boolean renew() {
            return extend(nowNanos(idleNanos), idleNanos) || revive();
        }

        /** Returns whether it was this call that ended the entry. */
        synchronized boolean end() {
            boolean live = !isDisarmedOrClosed();
            disarm();
            return live;
        }

        @Override
        public void run() {
            if (endIfSilent()) {
                entries.remove(key, this);
                onIdle.accept(key);
            }
        }

        // If the executor refused the report, it is tried again a period later: a dropped one would leak a connection.
        @Override
        public void fail(Throwable cause) {
            if (!revive()) {
                entries.remove(key, this);
            }
        }

        private synchronized boolean revive() {
            long nowNanos = nowNanos();
            return extend(nowNanos, idleNanos) || rearm(nowNanos, idleNanos);
        }

        private synchronized boolean endIfSilent() {
            return hasFired() && end();
        }
    }
}

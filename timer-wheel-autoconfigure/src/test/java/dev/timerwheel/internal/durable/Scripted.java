package dev.timerwheel.internal.durable;

import dev.timerwheel.TimerWheel;
import dev.timerwheel.WheelTimeout;
import dev.timerwheel.durable.DurableTimer;
import dev.timerwheel.internal.WheelInternals;
import java.time.Clock;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import org.springframework.transaction.annotation.Isolation;
import org.springframework.transaction.annotation.Transactional;

/** Timer methods that note each call, and then do what the test has said for that key. */
class Scripted {

    private final Map<String, Body> bodies = new ConcurrentHashMap<>();
    private final Map<String, List<Instant>> calls = new ConcurrentHashMap<>();
    private final Clock clock;

    Scripted(TimerWheel wheel) {
        this.clock = WheelInternals.of(wheel).clock();
    }

    @DurableTimer("plain")
    void plain(String key) throws Exception {
        run(key);
    }

    @DurableTimer(value = "atomic", formerly = "renamed")
    @Transactional
    void atomic(String key) throws Exception {
        run(key);
    }

    @DurableTimer("snapshot")
    @Transactional(isolation = Isolation.REPEATABLE_READ)
    void snapshot(String key) throws Exception {
        run(key);
    }

    @DurableTimer("limited")
    @WheelTimeout("200ms")
    @Transactional
    void limited(String key) throws Exception {
        run(key);
    }

    void on(String key, Body body) {
        bodies.put(key, body);
    }

    List<Instant> calls(String key) {
        return calls.computeIfAbsent(key, unused -> new CopyOnWriteArrayList<>());
    }

    private void run(String key) throws Exception {
        calls(key).add(clock.instant());
        bodies.getOrDefault(key, attempt -> {}).run(calls(key).size());
    }

    interface Body {
        void run(int attempt) throws Exception;
    }
}

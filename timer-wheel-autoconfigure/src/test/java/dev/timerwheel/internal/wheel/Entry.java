package dev.timerwheel.internal.wheel;

import java.util.ArrayList;
import java.util.List;

/** A bare node, and the few ways in which the tests drive a wheel. */
final class Entry extends Node {

    static final long REMOVED = -2;

    Entry() {
        mark(REMOVED);
    }

    static Entry add(Wheel wheel, long nowTick, long deadlineTick) {
        Entry entry = new Entry();
        wheel.add(entry, wheel.firingTick(nowTick, deadlineTick), nowTick);
        return entry;
    }

    static List<Node> drain(Wheel wheel, long nowTick) {
        List<Node> due = new ArrayList<>();
        wheel.drainDue(nowTick, Integer.MAX_VALUE, (node, tick) -> due.add(node));
        return due;
    }

    /** Drains as a loop that wakes exactly on time would, until the wheel is empty, and returns when it woke. */
    static List<Long> wakeUps(Wheel wheel) {
        List<Long> ticks = new ArrayList<>();
        while (wheel.size() > 0) {
            long tick = wheel.nextWorkTick();
            ticks.add(tick);
            drain(wheel, tick);
        }
        return ticks;
    }
}

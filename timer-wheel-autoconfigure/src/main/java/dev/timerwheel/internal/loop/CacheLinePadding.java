package dev.timerwheel.internal.loop;

/** Keeps a subclass's fields out of the cache line of whichever object comes before it in memory. */
@SuppressWarnings("unused")
abstract class CacheLinePadding {
    private int afterHeader;
    private long p0, p1, p2, p3, p4, p5, p6, p7;
}

package dev.timerwheel.internal.loop;

/**
 * One context's counts. {@code scheduled} is always {@code fired + cancelled + pending()}: arming a timer that has fired
 * counts as scheduling, moving a pending one does not.
 *
 * @param backlog callbacks that have fired and not begun
 * @param failures callbacks that threw, or that their executor refused
 */
public record CountersSnapshot(
        long pendingPrecise,
        long pendingCoarse,
        long scheduled,
        long fired,
        long cancelled,
        long rejected,
        long cascades,
        long wakeUps,
        long backlog,
        long failures) {

    public long pending() {
        return pendingPrecise + pendingCoarse;
    }
}

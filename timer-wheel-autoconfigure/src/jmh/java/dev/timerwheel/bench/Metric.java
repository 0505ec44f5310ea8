package dev.timerwheel.bench;

/** A column of the report. Less is better in all of them. */
enum Metric {
    CPU("CPU, ns"),
    OURS_OVER_ITS("Our CPU over its"),
    WALL("Wall, ns"),
    ALLOCATED("Allocated, B"),
    PENDING_BYTES("Pending, B"),
    DROPPED_BYTES("Cancelled and dropped, B"),
    MEDIAN_LATE("Median late, ms"),
    P99_LATE("p99 late, ms"),
    MOST_LATE("Most late, ms"),
    EARLY("Early, %"),
    LONGEST_STALL("Longest stall, ms"),
    MOST_LATE_BEFORE("Most late before, ms"),
    LONGEST_STALL_BEFORE("Longest stall before, ms"),
    COLLECTIONS("Collections"),
    WAKE_UPS("Wake-ups a second");

    final String heading;

    Metric(String heading) {
        this.heading = heading;
    }
}

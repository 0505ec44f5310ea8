package dev.timerwheel.bench.application;

/** What stands between a service and too much load. Each peer is set for a bottleneck of six, and then left alone. */
enum Defence {
    WHEEL("Timer Wheel"),
    LIMIT_ALONE("Its limit alone"),
    BOOT("Boot's defaults"),
    TOMCAT("Tomcat's `max-queue-capacity`"),
    JETTY("Jetty's `QoSHandler`"),
    BULKHEAD("Resilience4j's bulkhead"),
    NETFLIX("Netflix's Vegas limit");

    final String title;

    Defence(String title) {
        this.title = title;
    }

    boolean hasLimit() {
        return this == WHEEL || this == LIMIT_ALONE;
    }

    /** These two work by bounding platform threads. */
    boolean worksOnVirtualThreads() {
        return this != TOMCAT && this != JETTY;
    }
}

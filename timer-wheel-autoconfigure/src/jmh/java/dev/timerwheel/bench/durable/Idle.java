package dev.timerwheel.bench.durable;

import java.lang.management.ManagementFactory;
import java.time.Duration;
import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
import net.ttddyy.dsproxy.support.ProxyDataSourceBuilder;

/** What an instance costs while nothing is due. Subjects run side by side, each on its own table. */
final class Idle {

    private Idle() {}

    static void print(String url, List<Subject> subjects, int timers, Duration span) throws InterruptedException {
        Map<Site, AtomicLong> statements = new LinkedHashMap<>();
        try {
            for (Subject subject : subjects) {
                Site site = new Site(url, subject);
                AtomicLong count = new AtomicLong();
                statements.put(site, count);
                site.start(
                        key -> {},
                        pool -> ProxyDataSourceBuilder.create(pool)
                                .afterQuery((execution, queries) -> count.incrementAndGet())
                                .build());
            }
            Thread.sleep(2_000);
            long emptyBytes = heapBytes();
            statements.keySet().forEach(site -> site.load(timers, Instant.now().plus(Duration.ofDays(1))));
            statements.values().forEach(count -> count.set(0));
            Thread.sleep(span.toMillis());
            System.out.printf(
                    Locale.ROOT,
                    "%n| Idle beside %,d pending timers | Queries in %d s | Target |%n|---|--:|--:|%n",
                    timers,
                    span.toSeconds());
            statements.forEach((site, count) -> System.out.printf(
                    Locale.ROOT,
                    "| %s | %d | %s |%n",
                    site.subject.title(),
                    count.get(),
                    site.subject.verdict("12 a minute", count.get() * 60 <= 12 * span.toSeconds())));
            System.out.printf(
                    Locale.ROOT,
                    "%nLive heap of the JVM: %,d kB with empty tables, %,d kB with full ones.%n",
                    emptyBytes / 1000,
                    heapBytes() / 1000);
        } finally {
            statements.keySet().forEach(Site::close);
        }
    }

    private static long heapBytes() {
        ManagementFactory.getMemoryMXBean().gc();
        return ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed();
    }
}

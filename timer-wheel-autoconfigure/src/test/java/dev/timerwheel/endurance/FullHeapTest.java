package dev.timerwheel.endurance;

import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.timerwheel.TimerTemplate;
import dev.timerwheel.TimerWheel;
import java.io.File;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Timers that fill the heap still fire, and so give it back. */
@Tag("slow")
@Timeout(300)
class FullHeapTest {

    private static final AtomicLong FIRED = new AtomicLong();

    private static long armed;

    @ParameterizedTest(name = "{0}, {1} bytes each, through a view: {2}")
    @CsvSource({"G1, 0, false", "G1, 1000, false", "Serial, 1000, false", "G1, 0, true", "G1, 1000, true"})
    void timersThatFillTheHeapFireAndFreeIt(String collector, int bytes, boolean view, @TempDir Path logs)
            throws Exception {
        ChildJvm.assertSucceeds(
                FullHeapTest.class,
                logs,
                "-cp",
                neededClassPath(),
                "-Xmx64m",
                "-XX:+Use" + collector + "GC",
                "-Dbytes=" + bytes,
                "-Dview=" + view);
    }

    /** The indexes of all the tests' jars would take a third of the heap. */
    private static String neededClassPath() {
        return Stream.of(System.getProperty("java.class.path").split(File.pathSeparator))
                .filter(entry -> !entry.endsWith(".jar")
                        || entry.matches(".*(assertj|context-propagation|spring-jcl|slf4j-api).*"))
                .collect(Collectors.joining(File.pathSeparator));
    }

    @SuppressWarnings("FutureReturnValueIgnored") // a future would keep its task's memory
    public static void main(String[] args) throws InterruptedException {
        int bytes = Integer.getInteger("bytes");
        boolean throughView = Boolean.getBoolean("view");
        try (TimerWheel wheel = TimerWheel.builder()
                .loops(1)
                .maxPendingPerLoop(Integer.MAX_VALUE)
                .build()) {
            TimerTemplate timers = new TimerTemplate(wheel);
            ScheduledExecutorService view = timers.asScheduledExecutorService();
            Runnable shared = FIRED::incrementAndGet;
            long patienceEndNanos = System.nanoTime() + SECONDS.toNanos(90);
            Thread.sleep(1);

            // Should the first timers fall due before the heap is full, the next try allows more time.
            boolean full = false;
            for (long seconds = 3; !full; seconds *= 2) {
                long dueNanos = System.nanoTime() + SECONDS.toNanos(seconds);
                try {
                    for (long left = dueNanos - System.nanoTime(); left > 0; left = dueNanos - System.nanoTime()) {
                        Runnable task = bytes == 0 ? shared : new Laden(new byte[bytes]);
                        if (throughView) {
                            view.schedule(task, left, NANOSECONDS);
                        } else {
                            timers.schedule(Duration.ofNanos(left), task);
                        }
                        armed++;
                    }
                } catch (OutOfMemoryError e) {
                    full = true;
                }
            }
            // Awaitility would need memory.
            while (FIRED.get() < armed && patienceEndNanos - System.nanoTime() > 0) {
                Thread.sleep(10);
            }

            assertThat(FIRED).hasValue(armed);
            assertThat(new byte[24 << 20]).hasSize(24 << 20);
            assertThat(timers.after(Duration.ofMillis(1))).succeedsWithin(Duration.ofSeconds(60));
        }
    }

    @SuppressWarnings("ArrayRecordComponent") // only there to take up room
    private record Laden(byte[] load) implements Runnable {
        @Override
        public void run() {
            FIRED.incrementAndGet();
        }
    }
}

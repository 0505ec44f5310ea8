package dev.timerwheel.bench;

import dev.failsafe.Failsafe;
import dev.failsafe.FailsafeExecutor;
import dev.failsafe.Timeout;
import dev.timerwheel.Precision;
import io.github.resilience4j.timelimiter.TimeLimiter;
import java.time.Duration;
import java.util.EnumSet;
import java.util.Locale;
import java.util.Set;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;

/** What is measured: ours in three set-ups, the peers, and a baseline without any timer. */
public enum Subject {
    WHEEL("Timer Wheel"),
    COARSE("Timer Wheel, coarse"),
    INLINE("Timer Wheel, inline callbacks"),
    JDK("JDK pool"),
    FORKJOIN("ForkJoinPool"),
    NETTY("Netty"),
    KAFKA("Kafka"),
    JETTY("Jetty"),
    PEKKO("Pekko"),
    FAILSAFE("Failsafe"),
    RESILIENCE4J("Resilience4j"),
    PLAIN("No timeout");

    final String label;

    Subject(String label) {
        this.label = label;
    }

    static Set<Subject> peers() {
        return EnumSet.range(JDK, RESILIENCE4J);
    }

    /** Returns the name on the command line. */
    String id() {
        return name().toLowerCase(Locale.ROOT);
    }

    boolean runsOnThisJvm() {
        return this != FORKJOIN || ExecutorTimers.forkJoinSchedules();
    }

    /** Returns new timers that can hold this many. */
    Timers timers(int pending) {
        return switch (this) {
            case WHEEL -> new WheelTimers(WheelTimers.templateFor(pending));
            case COARSE -> new WheelTimers(WheelTimers.templateFor(pending).withPrecision(Precision.COARSE));
            case INLINE -> new WheelTimers(WheelTimers.templateFor(pending).withExecutor(Runnable::run));
            case JDK -> ExecutorTimers.threadPool(Subject::daemon);
            case FORKJOIN -> ExecutorTimers.forkJoin();
            case NETTY -> new NettyTimers(Subject::daemon);
            case KAFKA -> new KafkaTimers();
            case JETTY -> new JettyTimers();
            case PEKKO -> new PekkoTimers();
            case FAILSAFE, RESILIENCE4J, PLAIN -> throw new IllegalArgumentException(id() + " keeps no timers");
        };
    }

    Limiter limiter() {
        Duration limit = Delay.THIRTY_SECONDS.duration();
        return switch (this) {
            case FAILSAFE -> {
                FailsafeExecutor<Object> failsafe =
                        Failsafe.with(Timeout.builder(limit).withInterrupt().build());
                yield failsafe::get;
            }
            case RESILIENCE4J -> {
                // It can only limit a future, so blocking work has to move to a pool.
                TimeLimiter limiter = TimeLimiter.of(limit);
                ExecutorService pool = Executors.newFixedThreadPool(1, Subject::daemon);
                yield work -> limiter.executeFutureSupplier(() -> pool.submit(work));
            }
            case PLAIN -> Work::call;
            default -> timers(0);
        };
    }

    private static Thread daemon(Runnable task) {
        Thread thread = new Thread(task);
        thread.setDaemon(true);
        return thread;
    }
}

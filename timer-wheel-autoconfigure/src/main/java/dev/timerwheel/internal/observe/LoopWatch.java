package dev.timerwheel.internal.observe;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.timerwheel.TimerWheel;
import dev.timerwheel.internal.WheelInternals;
import dev.timerwheel.internal.loop.LoopSnapshot;
import java.time.Duration;
import java.util.BitSet;
import java.util.List;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.IntStream;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.springframework.scheduling.concurrent.CustomizableThreadFactory;

/**
 * Logs a loop that falls too far behind, once and with its stack. Thread-safe.
 *
 * <p>Health, the endpoint and the meters read the loops through this class. So that a blocked loop is also noticed when
 * nobody reads, a loop that enters a user's code asks for a check at the time when it would be too far behind. Those
 * checks cannot be timers on the wheel that they watch, so they have a thread, which ends when they do.
 */
public final class LoopWatch implements AutoCloseable {

    /** Applications set this logger's level by its name, which the manual gives. */
    private static final Log LOG = LogFactory.getLog("dev.timerwheel.actuate.LoopWatch");

    private static final Duration KEEP_ALIVE = Duration.ofSeconds(5);

    private enum State {
        /** No check is due. */
        IDLE,
        /** A check is due. */
        WATCHING,
        /** A check is due, and a loop has entered a user's code since the last. */
        ENTERED
    }

    private final WheelInternals wheel;
    private final long maxLagMillis;
    private final ScheduledThreadPoolExecutor checks;
    private final AtomicReference<State> state = new AtomicReference<>(State.IDLE);
    private final BitSet logged = new BitSet(); // by context; guarded by this object's monitor

    private LoopWatch(TimerWheel wheel, long maxLagMillis) {
        this.wheel = WheelInternals.of(wheel);
        this.maxLagMillis = maxLagMillis;
        CustomizableThreadFactory threads = new CustomizableThreadFactory("timer-wheel-watch-");
        threads.setDaemon(true);
        this.checks = new ScheduledThreadPoolExecutor(1, threads, new ThreadPoolExecutor.DiscardPolicy());
        checks.setKeepAliveTime(KEEP_ALIVE.toMillis(), MILLISECONDS);
        checks.allowCoreThreadTimeOut(true);
    }

    /** Starts to watch. {@code maxLag} is at least a millisecond. */
    public static LoopWatch of(TimerWheel wheel, Duration maxLag) {
        LoopWatch watch = new LoopWatch(wheel, MILLISECONDS.convert(maxLag));
        watch.wheel.onLoopMayBlock(watch::loopMayBlock);
        // Beans that were made earlier may have blocked a loop already.
        if (watch.inspectAll().stream().anyMatch(loop -> loop.behindMillis() > 0)) {
            watch.loopMayBlock();
        }
        return watch;
    }

    @Override
    public void close() {
        checks.shutdownNow();
    }

    public WheelInternals wheel() {
        return wheel;
    }

    long maxLagMillis() {
        return maxLagMillis;
    }

    boolean isTooFarBehind(LoopSnapshot loop) {
        return loop.behindMillis() > maxLagMillis;
    }

    public List<LoopSnapshot> inspectAll() {
        return IntStream.range(0, wheel.loops()).mapToObj(this::inspect).toList();
    }

    /** Returns the state of a context's loop, and logs it if it is too far behind and was not at the last look. */
    synchronized LoopSnapshot inspect(int context) {
        LoopSnapshot loop = wheel.loop(context);
        Thread thread = loop.thread();
        // A loop that dies logs that itself.
        if (thread == null || loop.dead() || !isTooFarBehind(loop)) {
            logged.clear(context);
        } else if (!logged.get(context)) {
            logged.set(context);
            log(loop, thread);
        }
        return loop;
    }

    private void log(LoopSnapshot loop, Thread thread) {
        Throwable stack = new Throwable("The stack of " + loop.name() + ", which is " + thread.getState());
        stack.setStackTrace(thread.getStackTrace());
        // Not on the reader's thread: the log itself may be what the loop is blocked on, and health must still answer.
        checks.execute(() -> LOG.warn(
                loop.name() + " is " + loop.behindMillis() + " ms behind, and the timers and timeouts of its context "
                        + "wait for it. Neither a callback that runs on the loop nor an executor's execute may block",
                stack));
    }

    private void loopMayBlock() {
        if (state.get() != State.ENTERED && state.getAndSet(State.ENTERED) == State.IDLE) {
            checkIn(maxLagMillis);
        }
    }

    private void check() {
        boolean again = state.getAndSet(State.WATCHING) == State.ENTERED;
        long delayMillis = maxLagMillis;
        for (LoopSnapshot loop : inspectAll()) {
            if (loop.behindMillis() > 0 && !loop.dead()) {
                // One that was logged is followed too: only seeing it catch up lets the next stall be logged.
                again = true;
                if (!isTooFarBehind(loop)) {
                    delayMillis = Math.min(delayMillis, maxLagMillis - loop.behindMillis() + 1);
                }
            }
        }
        if (again || !state.compareAndSet(State.WATCHING, State.IDLE)) {
            checkIn(delayMillis);
        }
    }

    @SuppressWarnings("FutureReturnValueIgnored") // a check is never cancelled or awaited
    private void checkIn(long delayMillis) {
        checks.schedule(this::check, delayMillis, MILLISECONDS);
    }
}

package dev.timerwheel;

import dev.timerwheel.internal.call.AbandonedCall;
import dev.timerwheel.internal.call.CallSite;
import dev.timerwheel.internal.call.Hedge;
import dev.timerwheel.internal.call.Policy;
import dev.timerwheel.internal.call.Scope;
import dev.timerwheel.internal.loop.Nanos;
import dev.timerwheel.internal.loop.Route;
import dev.timerwheel.internal.timer.DelayedFuture;
import dev.timerwheel.internal.timer.ExecutorView;
import dev.timerwheel.internal.timer.IdleKeys;
import dev.timerwheel.internal.timer.OneShotTimer;
import dev.timerwheel.internal.timer.PeriodicTimer;
import java.time.Clock;
import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ScheduledExecutorService;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Timers and timeouts on a {@link TimerWheel}. Immutable and thread-safe; each {@code with} method returns a copy,
 * which is worth keeping: it can cost more to make than a timer.
 *
 * <p>Nothing fires early. Any {@code Duration} is a legal delay: zero or less is due now, and 292 years or more is never.
 * A method that arms a timer throws {@link RejectedExecutionException} if the wheel is full or closed.
 */
public final class TimerTemplate {

    private final TimerWheel wheel;
    private final Route route;
    private final Precision precision;
    private final TimeoutMode mode;
    private final CallSite site;

    /** Makes a template with the precise wheel, the wheel's callback executor and {@link TimeoutMode#INTERRUPT}. */
    public TimerTemplate(TimerWheel wheel) {
        this(
                Objects.requireNonNull(wheel, "wheel"),
                wheel.engine.route(false, wheel.engine.callbackExecutor()),
                Precision.PRECISE,
                TimeoutMode.INTERRUPT,
                wheel.guard.unnamed());
    }

    private TimerTemplate(TimerWheel wheel, Route route, Precision precision, TimeoutMode mode, CallSite site) {
        this.wheel = wheel;
        this.route = route;
        this.precision = precision;
        this.mode = mode;
        this.site = site;
    }

    /** Chooses the wheel for timers and futures. {@link #call} and {@link #run} are always precise. */
    public TimerTemplate withPrecision(Precision precision) {
        return routed(Objects.requireNonNull(precision, "precision"), route.executor());
    }

    /**
     * Chooses where callbacks run. The loop calls {@code execute}, so that must not block. {@code Runnable::run} runs
     * them on the loop itself: the fastest choice for cheap callbacks, but one that blocks delays its context's timers.
     */
    public TimerTemplate withExecutor(Executor executor) {
        return routed(precision, Objects.requireNonNull(executor, "executor"));
    }

    /** Chooses what {@link #call} and {@link #run} do at the deadline. */
    public TimerTemplate withMode(TimeoutMode mode) {
        return new TimerTemplate(wheel, route, precision, Objects.requireNonNull(mode, "mode"), site);
    }

    /**
     * Names the timed calls and futures of the returned template in exceptions, meters and the endpoint. Only named
     * calls are counted. Use a constant: the first 1,000 names are tracked, and the rest count as {@code other}.
     */
    public TimerTemplate named(String name) {
        if (Objects.requireNonNull(name, "name").isBlank()) {
            throw new IllegalArgumentException("name must not be blank");
        }
        return new TimerTemplate(wheel, route, precision, mode, wheel.guard.named(name));
    }

    /** Runs the task once, after the delay. What it throws is logged. */
    public TimerHandle schedule(Duration delay, Runnable task) {
        long delayNanos = nanos(delay, "delay");
        Objects.requireNonNull(task, "task");
        return OneShotTimer.start(route, delayNanos, task);
    }

    /**
     * Runs the task at {@code initialDelay + n * period}, without drift. It never overlaps itself and survives its own
     * exceptions. If runs were missed, through a stall or a long run, it runs once and rejoins the grid.
     */
    public TimerHandle scheduleEvery(Duration initialDelay, Duration period, Runnable task) {
        return repeat(initialDelay, positiveNanos(period, "period"), true, task);
    }

    /** Runs the task again and again, with {@code delay} from the end of one run to the start of the next. */
    public TimerHandle scheduleWithFixedDelay(Duration initialDelay, Duration delay, Runnable task) {
        return repeat(initialDelay, positiveNanos(delay, "delay"), false, task);
    }

    /** Returns a future that completes after the delay. Cancelling it releases the timer; closing the wheel cancels it. */
    public CompletableFuture<@Nullable Void> after(Duration delay) {
        return DelayedFuture.start(route, nanos(delay, "delay"));
    }

    /**
     * Returns a new future that follows {@code work}, or fails with a {@link WheelTimeoutException} at the limit or at
     * the current {@link Deadline}, whichever is first. Then, or if the result is cancelled, {@code work} is cancelled
     * where it allows that, so pass a shared future as {@code copy()}.
     */
    public <T extends @Nullable Object> CompletableFuture<T> timeout(Duration limit, CompletionStage<T> work) {
        return site.watch(policy(limit, work), route, work);
    }

    /**
     * Runs the work under a limit, on this thread unless the mode is {@link TimeoutMode#ABANDON}. While the wheel is
     * stopped or closed the work still runs and sees its {@link Deadline}, but is not interrupted.
     *
     * @throws WheelTimeoutException if this limit, or one around it, expired first, even if the work then returned. A
     *     limit that is already spent fails without running the work.
     */
    public <T extends @Nullable Object, E extends Exception> T call(Duration limit, TimedCall<T, E> work) throws E {
        Policy policy = policy(limit, work);
        return policy.abandons()
                ? TimerTemplate.<T, E>resultOf(() -> AbandonedCall.run(site, policy, 0, work::call))
                : Deadline.within(site.startThin(policy, 0), work);
    }

    /** {@link #call} for work that returns nothing. */
    public <E extends Exception> void run(Duration limit, TimedRun<E> work) throws E {
        Objects.requireNonNull(work, "work");
        this.<Boolean, E>call(limit, () -> {
            work.run();
            return true;
        });
    }

    /**
     * Opens a scope whose forks run in parallel until the limit, or the current {@link Deadline} if that is sooner. They
     * are interrupted when they are stopped, unless the mode is {@link TimeoutMode#COOPERATIVE}.
     *
     * @throws WheelTimeoutException if that time is spent already
     */
    public TimedScope scope(Duration limit) {
        return new Scope(site, site.templatePolicy(Objects.requireNonNull(limit, "limit"), mode));
    }

    /**
     * Runs the work as a fork of a {@link #scope}, and once more beside it if it has not ended after the delay. So the
     * work must be safe to do twice. The first success is returned, and the other attempt is stopped; if that has an
     * {@link AutoCloseable} result all the same, the result is closed. A failure is thrown once no attempt is left.
     *
     * <p>Beyond a burst of five, at most one in ten calls of a {@linkplain #named name} gets a second attempt, and none
     * while the name is overloaded.
     */
    public <T extends @Nullable Object, E extends Exception> T hedge(
            Duration limit, Duration delay, TimedCall<T, E> work) throws E {
        Policy policy = policy(limit, work);
        long delayNanos = nanos(delay, "delay");
        return TimerTemplate.<T, E>resultOf(() -> Hedge.run(site, policy, delayNanos, work::call));
    }

    /**
     * Returns a set of keys that reports each one once it has gone untouched for {@code idle}. The key is forgotten
     * before {@code onIdle} runs, on this template's executor. {@link Precision#COARSE} suits most uses.
     */
    public <K> IdleTimeouts<K> idleTimeouts(Duration idle, Consumer<? super K> onIdle) {
        return new IdleKeys<>(route, positiveNanos(idle, "idle"), Objects.requireNonNull(onIdle, "onIdle"));
    }

    /**
     * Returns a cached {@link System#nanoTime}, about the lowres resolution old at most. It never goes back on one
     * thread, but two threads may see different readings.
     */
    public long lowresNanoTime() {
        return wheel.engine.lowresNanoTime();
    }

    /** Returns a wall clock that is cached like {@link #lowresNanoTime}. */
    public Clock lowresClock() {
        return wheel.lowresClock;
    }

    /**
     * Returns a new executor whose tasks use this template's precision and executor. It keeps the JDK's contract where
     * that differs from {@link #scheduleEvery}: a fixed rate catches up, and an exception ends a periodic task. Shutting
     * it down affects only its own tasks. Closing the wheel shuts it down and cancels those that wait.
     */
    public ScheduledExecutorService asScheduledExecutorService() {
        return new ExecutorView(route);
    }

    private TimerTemplate routed(Precision precision, Executor executor) {
        return new TimerTemplate(
                wheel, wheel.engine.route(precision == Precision.COARSE, executor), precision, mode, site);
    }

    private TimerHandle repeat(Duration initialDelay, long periodNanos, boolean fixedRate, Runnable task) {
        long delayNanos = nanos(initialDelay, "initialDelay");
        Objects.requireNonNull(task, "task");
        return new PeriodicTimer(route.lane(), periodNanos, fixedRate, task).start(delayNanos);
    }

    private Policy policy(Duration limit, Object work) {
        Objects.requireNonNull(limit, "limit");
        Objects.requireNonNull(work, "work");
        return site.templatePolicy(limit, mode);
    }

    // The result and any checked exception are the work's own.
    @SuppressWarnings({"unchecked", "NullAway", "TypeParameterUnusedInFormals"})
    private static <T extends @Nullable Object, E extends Exception> T resultOf(AbandonedCall.Body call) throws E {
        try {
            return (T) call.run();
        } catch (Error e) {
            throw e;
        } catch (Throwable e) {
            throw (E) e;
        }
    }

    private static long nanos(Duration duration, String argument) {
        return Nanos.of(Objects.requireNonNull(duration, argument));
    }

    private static long positiveNanos(Duration duration, String argument) {
        long nanos = nanos(duration, argument);
        if (nanos == 0) {
            throw new IllegalArgumentException(argument + " must be positive, but is " + duration);
        }
        return nanos;
    }
}

package dev.timerwheel.internal.server;

import dev.timerwheel.WheelTimeoutException;
import dev.timerwheel.internal.WheelInternals;
import dev.timerwheel.internal.call.Call;
import dev.timerwheel.internal.call.CallSite;
import dev.timerwheel.internal.call.Outcome;
import dev.timerwheel.internal.call.Policy;
import java.util.Objects;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import org.jspecify.annotations.Nullable;

/**
 * The limits of one request, on any server. The route's call starts before Spring Security. The caller's budget starts
 * inside both, so that no client can cut short what Security writes. Both count from the request's arrival, and end
 * when its response begins. Thread-safe.
 */
public final class RequestCall {

    private final WheelInternals wheel;
    private final long arrivedNanos;
    private final boolean idempotent;
    private final Stage route;
    private final @Nullable Stage budget;
    private final @Nullable Problem malformed;

    // Each is set as it starts. Without a budget they are the same call.
    private volatile @Nullable Call outer;
    private volatile @Nullable Call inner;

    private volatile boolean workGoesOn;

    RequestCall(
            WheelInternals wheel,
            long queuedNanos,
            boolean idempotent,
            Stage route,
            @Nullable Stage budget,
            @Nullable Problem malformed) {
        this.wheel = wheel;
        this.arrivedNanos = wheel.nowNanos() - queuedNanos;
        this.idempotent = idempotent;
        this.route = route;
        this.budget = budget;
        this.malformed = malformed;
    }

    public static Outcome outcomeOf(int status) {
        return status < 500 ? Outcome.SUCCESS : Outcome.ERROR;
    }

    /** Starts the route's call. This is where a request is refused: then it returns the answer, and else null. */
    public @Nullable Problem start(Starter starter) {
        Problem refusal = start(route, starter);
        outer = inner;
        return refusal;
    }

    /** Returns whether the caller has sent a budget, well-formed or not. */
    public boolean hasBudget() {
        return budget != null || malformed != null;
    }

    /** Starts the call for that budget. Returns the answer if it is spent or malformed, and else null. */
    public @Nullable Problem startBudget(Starter starter) {
        return malformed != null ? malformed : start(Objects.requireNonNull(budget), starter);
    }

    /** Returns whether it has a route or a budget. If not, its call only learns what has taken effect. */
    public boolean isTimed() {
        return route.site().stats() != null || budget != null;
    }

    public Call outermost() {
        return Objects.requireNonNull(outer);
    }

    public Call innermost() {
        return Objects.requireNonNull(inner);
    }

    /** Returns this thread's context, in which a timeout is counted so that it reaches the request's observation. */
    public Executor captureContext() {
        return wheel.guard().callerContext().capture();
    }

    /** Reads the clock, and returns whether the route's limit or the budget has passed before the response began. */
    public boolean isLate() {
        Call call = innermost().enforcing();
        return call != null && call.expireIfDue() && call.hasTimedOut();
    }

    /** Returns the request's timeout if it is late and the failure says nothing better, and else the failure. */
    public Exception asTimeoutIfLate(Exception failure) {
        return isLate() && !Failures.hasOwnStatus(failure) && !Failures.isTimeout(failure) ? timeout(failure) : failure;
    }

    public WheelTimeoutException timeout(@Nullable Throwable cause) {
        return Objects.requireNonNullElse(innermost().enforcing(), innermost()).timeout(cause);
    }

    /** Ends and counts both calls. Idempotent. */
    public void complete(Outcome outcome, @Nullable Throwable failure) {
        innermost().complete(outcome, failure);
        outermost().complete(outcome, failure);
    }

    /** Notes that the request is answered while work that nothing stops goes on for it. */
    public void workGoesOn() {
        workGoesOn = true;
    }

    boolean isUnsafeToRepeat(boolean knownEffect) {
        Call call = outer;
        return !idempotent && (knownEffect || workGoesOn || (call != null && call.mayHaveTakenEffect()));
    }

    private @Nullable Problem start(Stage stage, Starter starter) {
        try {
            Call call = starter.start(stage.site(), stage.policy(), wheel.nowNanos() - arrivedNanos);
            call.liftOnCompletion();
            inner = call;
            return null;
        } catch (WheelTimeoutException timeout) {
            return timeout.wasRefused() ? Problem.REFUSED : Problem.TIMEOUT;
        } catch (RejectedExecutionException full) {
            return Problem.REFUSED;
        }
    }

    /** One of the two calls, before it starts. */
    record Stage(CallSite site, Policy policy) {}

    /** Starts a call in the way of one server: on the request's thread, or on none. */
    @FunctionalInterface
    public interface Starter {
        Call start(CallSite site, Policy policy, long waitedNanos);
    }
}

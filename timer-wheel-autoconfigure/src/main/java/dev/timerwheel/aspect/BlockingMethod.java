package dev.timerwheel.aspect;

import dev.timerwheel.TimeoutMode;
import dev.timerwheel.TimerWheel;
import dev.timerwheel.WheelTimeoutException;
import dev.timerwheel.internal.guard.AbandonedCall;
import dev.timerwheel.internal.guard.Outcome;
import dev.timerwheel.internal.guard.Scope;
import java.time.Duration;
import java.util.Objects;
import java.util.function.Supplier;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;

/** A method whose work is over when it returns. */
final class BlockingMethod extends TimedMethod {

    BlockingMethod(AnnotatedMethod annotated, Limits limits, Supplier<TimerWheel> wheel) {
        super(annotated, limits, wheel);
    }

    @Override
    @Nullable
    Object time(MethodInvocation invocation) throws Throwable {
        Duration limit = limits.total();
        if (limit == null) {
            return count(invocation);
        }
        if (limits.mode() == TimeoutMode.ABANDON) {
            return abandon(limit, invocation);
        }
        Scope scope = site().enter(limit, interrupts());
        Object result;
        try {
            result = invocation.proceed();
        } catch (Throwable failure) {
            exit(scope, failure);
            throw failure;
        }
        exit(scope, null);
        return result;
    }

    @Override
    @Nullable
    Object settle(MethodInvocation invocation) throws Throwable {
        Scope scope = Objects.requireNonNull(Scope.current());
        Object result = proceedOrSettle(invocation, scope);
        scope.settle(null);
        return result;
    }

    @Override
    @Nullable
    Object answer(MethodInvocation invocation, boolean joins) throws Throwable {
        boolean doomedByOthers = !joins && Transactions.isDoomed();
        try {
            return invocation.proceed();
        } catch (RuntimeException failure) {
            WheelTimeoutException timeout = ownTimeout(failure);
            if (timeout == null) {
                throw failure;
            }
            disown(timeout);
            // An answer would only put off the failure, to the caller's commit.
            if (!doomedByOthers && Transactions.isDoomed()) {
                throw failure;
            }
            return Objects.requireNonNull(fallback).invoke(invocation, timeout);
        }
    }

    private void exit(Scope scope, @Nullable Throwable failure) {
        try {
            scope.exit(failure);
        } catch (WheelTimeoutException timeout) {
            if (scope.endedByOwnLimit()) {
                own(timeout);
            }
            throw timeout;
        }
    }

    private @Nullable Object abandon(Duration limit, MethodInvocation invocation) throws Throwable {
        AbandonedCall call = site().abandon(limit);
        try {
            return call.run(invocation::proceed);
        } catch (WheelTimeoutException timeout) {
            if (call.endedByOwnLimit()) {
                own(timeout);
            }
            throw timeout;
        }
    }

    private @Nullable Object count(MethodInvocation invocation) throws Throwable {
        long startNanos = nowNanos();
        Object result = proceedOrCount(invocation, startNanos);
        site().record(Outcome.SUCCESS, nowNanos() - startNanos);
        return result;
    }
}

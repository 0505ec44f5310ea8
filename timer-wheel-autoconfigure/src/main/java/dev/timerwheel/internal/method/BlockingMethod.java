package dev.timerwheel.internal.method;

import dev.timerwheel.WheelTimeoutException;
import dev.timerwheel.internal.call.AbandonedCall;
import dev.timerwheel.internal.call.BlockingCall;
import dev.timerwheel.internal.call.Policy;
import dev.timerwheel.internal.call.Running;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;

/** A method whose work is over when it returns. */
final class BlockingMethod extends TimedMethod {

    BlockingMethod(AnnotatedMethod annotated, MethodLimit limits) {
        super(annotated, limits);
    }

    @Override
    @Nullable
    Object time(MethodInvocation invocation) throws Throwable {
        Policy policy = policy();
        long waitedNanos = waitedNanos();
        if (policy.abandons()) {
            return AbandonedCall.run(site(), policy, waitedNanos, invocation::proceed);
        }
        Running running = site().startThin(policy, waitedNanos);
        Object result;
        try {
            result = invocation.proceed();
        } catch (Throwable failure) {
            running.complete(failure);
            throw failure;
        }
        running.complete(null);
        return result;
    }

    @Override
    @Nullable
    Object settle(MethodInvocation invocation) throws Throwable {
        BlockingCall running = BlockingCall.innermost();
        Object result = proceedOrSettle(invocation, running);
        running.settle(null, limitsCommit());
        return result;
    }

    @Override
    @Nullable
    Object answer(MethodInvocation invocation, MethodSecurity security) throws Throwable {
        try {
            return invocation.proceed();
        } catch (RuntimeException failure) {
            WheelTimeoutException timeout = answerable(failure);
            if (timeout == null) {
                throw failure;
            }
            return callFallback(invocation, security, timeout);
        }
    }
}

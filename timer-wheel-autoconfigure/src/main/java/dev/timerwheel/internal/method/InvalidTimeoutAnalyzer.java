package dev.timerwheel.internal.method;

import org.springframework.boot.diagnostics.AbstractFailureAnalyzer;
import org.springframework.boot.diagnostics.FailureAnalysis;

/** Prints an {@link InvalidTimeoutException} as a description and an action, in place of a stack trace. */
final class InvalidTimeoutAnalyzer extends AbstractFailureAnalyzer<InvalidTimeoutException> {

    @Override
    protected FailureAnalysis analyze(Throwable rootFailure, InvalidTimeoutException cause) {
        return new FailureAnalysis(cause.problem, cause.fix, cause);
    }
}

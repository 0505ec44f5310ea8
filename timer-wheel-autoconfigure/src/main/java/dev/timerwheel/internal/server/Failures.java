package dev.timerwheel.internal.server;

import dev.timerwheel.WheelTimeoutException;
import java.util.ArrayList;
import java.util.List;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.web.ErrorResponse;
import org.springframework.web.bind.annotation.ResponseStatus;

/** Tells what a request's failure says about its answer. */
public final class Failures {

    private Failures() {}

    /** Returns the failure and its causes, outermost first. */
    public static List<Throwable> chain(Throwable failure) {
        List<Throwable> chain = new ArrayList<>();
        for (Throwable cause = failure; cause != null && !chain.contains(cause); cause = cause.getCause()) {
            chain.add(cause);
        }
        return chain;
    }

    /** Returns whether the failure is a timeout, or wraps one. */
    public static boolean isTimeout(Throwable failure) {
        return !timeoutsIn(failure).isEmpty();
    }

    /** Returns whether this very exception, whatever its causes, names the status to answer with. */
    public static boolean hasOwnStatus(Throwable failure) {
        return failure instanceof ErrorResponse
                || AnnotatedElementUtils.hasAnnotation(failure.getClass(), ResponseStatus.class);
    }

    static List<WheelTimeoutException> timeoutsIn(Throwable failure) {
        return chain(failure).stream()
                .filter(WheelTimeoutException.class::isInstance)
                .map(WheelTimeoutException.class::cast)
                .toList();
    }
}

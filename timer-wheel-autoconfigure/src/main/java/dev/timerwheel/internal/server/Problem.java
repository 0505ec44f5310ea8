package dev.timerwheel.internal.server;

import dev.timerwheel.WheelTimeoutException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.http.HttpStatus;
import org.springframework.web.ErrorResponse;
import org.springframework.web.bind.annotation.ResponseStatus;

/**
 * A problem detail as in RFC 9457. It is written without message converters, so it needs no JSON library and does not
 * depend on the request's {@code Accept}.
 *
 * @param detail ASCII that needs no escaping in JSON, and never text from a request
 */
record Problem(HttpStatus status, String detail) {

    static final Problem TIMEOUT =
            new Problem(HttpStatus.SERVICE_UNAVAILABLE, "The request could not be completed in time.");

    private static final Log LOG = LogFactory.getLog(Problem.class);

    static Problem malformed(String header) {
        return new Problem(HttpStatus.BAD_REQUEST, "The header " + header + " must be a whole number of milliseconds.");
    }

    /** Returns the failure and its causes, outermost first. */
    static List<Throwable> chain(Throwable failure) {
        List<Throwable> chain = new ArrayList<>();
        for (Throwable cause = failure; cause != null && !chain.contains(cause); cause = cause.getCause()) {
            chain.add(cause);
        }
        return chain;
    }

    /** Returns whether this very exception, whatever its causes, names the status to answer with. */
    static boolean hasOwnStatus(Throwable failure) {
        return failure instanceof ErrorResponse
                || AnnotatedElementUtils.hasAnnotation(failure.getClass(), ResponseStatus.class);
    }

    /** Returns whether the failure is a timeout or wraps one, and if so logs the name that the client is not told. */
    static boolean reportTimeout(Throwable failure) {
        return report("Answering 503: ", failure);
    }

    /** Logs a timeout that came after the response had begun. */
    static void reportCutShort(Throwable failure) {
        report("Cutting the response short: ", failure);
    }

    /** Returns the outermost timeout among the failure and its causes. */
    static Optional<Throwable> timeoutIn(Throwable failure) {
        return chain(failure).stream()
                .filter(WheelTimeoutException.class::isInstance)
                .findFirst();
    }

    private static boolean report(String action, Throwable failure) {
        Optional<Throwable> timeout = timeoutIn(failure);
        timeout.ifPresent(cause -> LOG.warn(action + cause.getMessage(), LOG.isDebugEnabled() ? failure : null));
        return timeout.isPresent();
    }

    String json() {
        return "{\"type\":\"about:blank\",\"title\":\"" + status.getReasonPhrase() + "\",\"status\":" + status.value()
                + ",\"detail\":\"" + detail + "\"}";
    }
}

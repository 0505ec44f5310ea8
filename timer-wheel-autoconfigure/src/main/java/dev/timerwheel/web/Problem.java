package dev.timerwheel.web;

import dev.timerwheel.WheelTimeoutException;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.Set;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.springframework.http.HttpStatus;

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

    /** Returns whether the failure is a timeout or wraps one, and if so logs the name that the client is not told. */
    static boolean reportTimeout(Throwable failure) {
        Set<Throwable> seen = Collections.newSetFromMap(new IdentityHashMap<>());
        for (Throwable cause = failure; cause != null && seen.add(cause); cause = cause.getCause()) {
            if (cause instanceof WheelTimeoutException) {
                LOG.warn("Answering 503: " + cause.getMessage(), LOG.isDebugEnabled() ? failure : null);
                return true;
            }
        }
        return false;
    }

    String json() {
        return "{\"type\":\"about:blank\",\"title\":\"" + status.getReasonPhrase() + "\",\"status\":" + status.value()
                + ",\"detail\":\"" + detail + "\"}";
    }
}

package dev.timerwheel.internal.client;

import java.util.Set;

/** What the method of a request says of its effects. */
public final class HttpMethods {

    private static final Set<String> SAFE = Set.of("GET", "HEAD", "OPTIONS", "TRACE", "QUERY");

    private HttpMethods() {}

    /** A PUT or a DELETE is safe to repeat, but no rollback undoes it either. */
    public static boolean mayTakeEffect(String method) {
        return !SAFE.contains(method);
    }
}

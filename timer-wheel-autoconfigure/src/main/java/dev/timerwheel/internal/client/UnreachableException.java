package dev.timerwheel.internal.client;

/** Says why a bean has to be left alone. Its message goes into the warning and the endpoint. */
public final class UnreachableException extends RuntimeException {

    private static final long serialVersionUID = 1L;

    public UnreachableException(String reason) {
        super(reason);
    }
}

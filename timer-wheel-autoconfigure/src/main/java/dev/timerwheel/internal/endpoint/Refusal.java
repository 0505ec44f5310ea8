package dev.timerwheel.internal.endpoint;

import org.springframework.boot.actuate.endpoint.InvalidEndpointRequestException;

/** A request to an endpoint that has changed nothing. Over JMX, Boot passes its message on to the client. */
public final class Refusal extends InvalidEndpointRequestException {

    public static final int BAD_REQUEST = 400;
    public static final int FORBIDDEN = 403;
    public static final int NOT_FOUND = 404;
    public static final int CONFLICT = 409;
    public static final int UNAVAILABLE = 503;

    private static final long serialVersionUID = 1;

    final int status;

    public Refusal(int status, String message) {
        super(message, message);
        this.status = status;
    }
}

package dev.timerwheel.internal.endpoint;

import org.springframework.boot.actuate.endpoint.InvalidEndpointRequestException;

/** A request to the endpoint that has changed nothing. Over JMX, Boot passes its message on to the client. */
final class Refusal extends InvalidEndpointRequestException {

    static final int BAD_REQUEST = 400;
    static final int FORBIDDEN = 403;
    static final int NOT_FOUND = 404;
    static final int UNAVAILABLE = 503;

    private static final long serialVersionUID = 1;

    final int status;

    Refusal(int status, String message) {
        super(message, message);
        this.status = status;
    }
}

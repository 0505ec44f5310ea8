package dev.timerwheel.sample;

import org.springframework.http.HttpStatus;
import org.springframework.web.server.ResponseStatusException;

/** Bounds on request parameters. */
final class Inputs {

    private Inputs() {}

    static int within(String name, int value, int least, int most) {
        if (value < least || value > most) {
            throw new ResponseStatusException(
                    HttpStatus.BAD_REQUEST, name + " must be from " + least + " to " + most + ", but is " + value);
        }
        return value;
    }
}

package dev.timerwheel.sample;

import java.util.Locale;
import org.springframework.http.HttpStatus;
import org.springframework.web.server.ResponseStatusException;

/** Bounds on request parameters. */
final class Inputs {

    static final String SYMBOL = "[A-Za-z]{1,8}";

    private Inputs() {}

    static String symbol(String value) {
        if (!value.matches(SYMBOL)) {
            throw new ResponseStatusException(HttpStatus.BAD_REQUEST, "symbol must be 1 to 8 letters");
        }
        return value.toUpperCase(Locale.ROOT);
    }

    static int within(String name, int value, int least, int most) {
        if (value < least || value > most) {
            throw new ResponseStatusException(
                    HttpStatus.BAD_REQUEST, name + " must be from " + least + " to " + most + ", but is " + value);
        }
        return value;
    }
}

package dev.timerwheel.sample;

import java.text.Normalizer;
import java.util.Locale;
import java.util.regex.Pattern;
import org.springframework.http.HttpStatus;
import org.springframework.web.server.ResponseStatusException;

/** Reads request parameters as people type them, and refuses the rest in plain words. */
final class Inputs {

    private static final Pattern SYMBOL = Pattern.compile("[A-Za-z]{1,8}");

    /** Not {@code 1.000} or {@code 1,5}, which mean different numbers in different countries. */
    private static final Pattern WHOLE_NUMBER = Pattern.compile("\\+?(\\d{1,9}|[1-9]\\d{0,2}([, '_]\\d{3}){1,2})");

    private Inputs() {}

    static String symbol(String typed) {
        String symbol = tidy(typed);
        if (!SYMBOL.matcher(symbol).matches()) {
            throw refusal("The symbol must be 1 to 8 letters, such as ACME.");
        }
        return symbol.toUpperCase(Locale.ROOT);
    }

    static int wholeNumber(String name, String typed, int least, int most) {
        String number = tidy(typed);
        if (!WHOLE_NUMBER.matcher(number).matches()) {
            throw outOfRange(name, least, most);
        }
        return within(name, Integer.parseInt(number.replaceAll("\\D", "")), least, most);
    }

    static int within(String name, int value, int least, int most) {
        if (value < least || value > most) {
            throw outOfRange(name, least, most);
        }
        return value;
    }

    /** Normalizing turns the no-break spaces of pasted text into ordinary ones. */
    private static String tidy(String typed) {
        return Normalizer.normalize(typed, Normalizer.Form.NFKC).strip();
    }

    private static ResponseStatusException outOfRange(String name, int least, int most) {
        return refusal(String.format(Locale.ROOT, "%s must be a whole number from %,d to %,d.", name, least, most));
    }

    private static ResponseStatusException refusal(String reason) {
        return new ResponseStatusException(HttpStatus.BAD_REQUEST, reason);
    }
}

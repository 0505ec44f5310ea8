package dev.timerwheel.internal;

import java.util.regex.Pattern;

/** Keeps a message on one line, whatever the names of timeouts and users in it hold. */
public final class LogLine {

    private static final Pattern CONTROLS = Pattern.compile("[\\p{Cc}\\p{Zl}\\p{Zp}]");

    private LogLine() {}

    public static String of(String message) {
        return CONTROLS.matcher(message).replaceAll("?");
    }
}

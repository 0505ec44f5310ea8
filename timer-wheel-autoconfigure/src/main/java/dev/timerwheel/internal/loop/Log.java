package dev.timerwheel.internal.loop;

import java.lang.System.Logger;
import java.lang.System.Logger.Level;

/** The engine's log. Writing to it never throws, whatever the exception's own methods or an appender do. */
public final class Log {

    private static final Logger LOGGER = System.getLogger("dev.timerwheel");

    private Log() {}

    public static void error(String message, Throwable cause) {
        try {
            LOGGER.log(Level.ERROR, message, cause);
        } catch (Throwable unprintable) {
            try {
                warn(message + ": " + cause.getClass().getName());
            } catch (OutOfMemoryError ignored) {
                // There is no room even for the message.
            }
        }
    }

    public static void warn(String message) {
        try {
            LOGGER.log(Level.WARNING, message);
        } catch (Throwable ignored) {
            // There is nowhere left to report it, and the calling thread has other timers to serve.
        }
    }
}

package dev.timerwheel.internal.server;

import java.nio.charset.StandardCharsets;
import java.util.Locale;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpStatus;
import org.springframework.http.MediaType;

/**
 * An answer that the library gives itself, as a problem detail of RFC 9457. It is written without message converters,
 * so it needs no JSON library.
 *
 * @param detail ASCII that needs no escaping in JSON, and never text from a request
 * @param retryAfter the value of that header, if the answer has it
 */
public record Problem(
        HttpStatus status, String detail, @Nullable String retryAfter) {

    static final Problem REFUSED =
            new Problem(HttpStatus.SERVICE_UNAVAILABLE, "The request was refused before it began.", "1");

    static final Problem TIMEOUT =
            new Problem(HttpStatus.SERVICE_UNAVAILABLE, "The request could not be completed in time.", null);

    /** Not a 503, which clients and meshes repeat by themselves. */
    static final Problem IN_DOUBT = new Problem(
            HttpStatus.INTERNAL_SERVER_ERROR,
            "The request could not be completed in time, but it may have taken effect. Check before you repeat it.",
            null);

    /** What {@code HttpURLConnection} says by default, although a program reads the answer. */
    private static final String URL_CONNECTION_ACCEPTS = "text/html, image/gif, image/jpeg,";

    static Problem malformed(String header) {
        return new Problem(
                HttpStatus.BAD_REQUEST, "The header " + header + " must be a whole number of milliseconds.", null);
    }

    /** Returns whether a request with this {@code Accept} gets the application's error page in place of the JSON. */
    public static boolean isForBrowser(@Nullable String accept) {
        String types =
                accept == null || accept.startsWith(URL_CONNECTION_ACCEPTS) ? "" : accept.toLowerCase(Locale.ROOT);
        int html = types.indexOf(MediaType.TEXT_HTML_VALUE);
        return html >= 0 && !types.substring(0, html).contains("json");
    }

    public byte[] json() {
        return ("{\"type\":\"about:blank\",\"title\":\"" + status.getReasonPhrase() + "\",\"status\":" + status.value()
                        + ",\"detail\":\"" + detail + "\"}")
                .getBytes(StandardCharsets.US_ASCII);
    }
}

package dev.timerwheel.internal.server;

import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import org.springframework.http.MediaType;

/** Writes a {@link Problem} in place of whatever an uncommitted servlet response holds. */
final class ServletProblems {

    private static final Set<String> CONTENT_HEADERS = Set.of(
            "content-type",
            "content-length",
            "content-encoding",
            "content-disposition",
            "content-range",
            "etag",
            "last-modified",
            "location",
            "www-authenticate");

    private ServletProblems() {}

    static void send(Problem problem, HttpServletResponse response) throws IOException {
        // Only a reset frees a writer that is in use, but it also drops the headers of CORS and security filters.
        Map<String, List<String>> kept = new LinkedHashMap<>();
        for (String name : response.getHeaderNames()) {
            if (!CONTENT_HEADERS.contains(name.toLowerCase(Locale.ROOT))) {
                kept.put(name, List.copyOf(response.getHeaders(name)));
            }
        }
        response.reset();
        kept.forEach((name, values) -> {
            if (!response.containsHeader(name)) {
                values.forEach(value -> response.addHeader(name, value));
            }
        });
        byte[] body = problem.json().getBytes(StandardCharsets.US_ASCII);
        response.setStatus(problem.status().value());
        response.setContentType(MediaType.APPLICATION_PROBLEM_JSON_VALUE);
        response.setContentLength(body.length);
        response.getOutputStream().write(body);
    }
}

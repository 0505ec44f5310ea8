package dev.timerwheel.internal.endpoint;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.Base64;
import java.util.Map;
import java.util.Objects;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.springframework.boot.actuate.endpoint.Access;
import org.springframework.boot.actuate.endpoint.EndpointAccessResolver;
import org.springframework.boot.actuate.endpoint.EndpointId;
import org.springframework.boot.actuate.endpoint.web.PathMappedEndpoints;
import org.springframework.core.env.Environment;
import org.springframework.core.io.ClassPathResource;
import org.springframework.web.util.HtmlUtils;

/**
 * Joins the console's sources into one page, and tells it where the endpoint {@code timerwheel} is and
 * whether that may be written to. The page holds no figures: whoever may not read that endpoint sees none.
 */
final class ConsolePage {

    static final String ID = "timerwheelui";
    static final String HTML = "text/html;charset=UTF-8";

    private static final EndpointId REPORT = EndpointId.of(TimerWheelEndpoint.ID);
    private static final EndpointId DURABLE = EndpointId.of("durabletimers");
    private static final String FOLDER = "dev/timerwheel/internal/endpoint/console/";

    private final Supplier<PathMappedEndpoints> endpoints;
    private final boolean writable;
    private final boolean durableWritable;
    private final String template;

    /** The paths are asked for late, because Boot finds them by creating the endpoints, this page's among them. */
    ConsolePage(Supplier<PathMappedEndpoints> endpoints, EndpointAccessResolver access, Environment environment) {
        this.endpoints = endpoints;
        // The endpoint takes writes only if its own property allows them, and Boot may still cap that.
        this.writable = environment.containsProperty(TimerWheelEndpoint.ACCESS)
                && access.accessFor(REPORT, Access.READ_ONLY) == Access.UNRESTRICTED;
        this.durableWritable = access.accessFor(DURABLE, Access.NONE) == Access.UNRESTRICTED;
        String style = read("console.css");
        String script = read(
                "text.js",
                "server.js",
                "editor.js",
                "history.js",
                "timeouts.js",
                "durable.js",
                "wheels.js",
                "console.js");
        this.template = read("console.html")
                .replace("{{styleHash}}", hash(style))
                .replace("{{scriptHash}}", hash(script))
                .replace("<style></style>", "<style>" + style + "</style>")
                .replace("<script type=\"module\"></script>", "<script type=\"module\">" + script + "</script>");
    }

    String render(CsrfHeader csrf) {
        PathMappedEndpoints paths = endpoints.get();
        String reportPath = paths.getRootPath(REPORT);
        Map<String, String> settings = Map.of(
                "console-path", Objects.requireNonNullElse(paths.getRootPath(EndpointId.of(ID)), ID),
                "exposed", String.valueOf(reportPath != null),
                "report-path", Objects.requireNonNullElse(reportPath, ""),
                "writable", String.valueOf(writable),
                "durable-path", Objects.requireNonNullElse(paths.getRootPath(DURABLE), ""),
                "durable-writable", String.valueOf(durableWritable),
                "csrf-header", csrf.name(),
                "csrf-token", csrf.token());
        String attributes = settings.entrySet().stream()
                .map(setting -> "data-" + setting.getKey() + "=\"" + HtmlUtils.htmlEscape(setting.getValue()) + "\"")
                .collect(Collectors.joining(" "));
        return template.replace("<body>", "<body " + attributes + ">");
    }

    /** Line ends become those that a browser hashes, whatever the checkout had. */
    private static String read(String... files) {
        return Stream.of(files).flatMap(file -> source(file).lines()).collect(Collectors.joining("\n"));
    }

    private static String source(String file) {
        try {
            return new ClassPathResource(FOLDER + file, ConsolePage.class.getClassLoader()).getContentAsString(UTF_8);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** What a Content-Security-Policy calls this inline source. */
    private static String hash(String source) {
        try {
            byte[] digest = MessageDigest.getInstance("SHA-256").digest(source.getBytes(UTF_8));
            return "'sha256-" + Base64.getEncoder().encodeToString(digest) + "'";
        } catch (NoSuchAlgorithmException e) {
            throw new IllegalStateException(e);
        }
    }

    /** The header that Spring Security expects with a write. */
    record CsrfHeader(String name, String token) {

        static final CsrfHeader NONE = new CsrfHeader("", "");
    }
}

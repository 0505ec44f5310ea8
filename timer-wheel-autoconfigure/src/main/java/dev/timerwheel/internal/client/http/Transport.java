package dev.timerwheel.internal.client.http;

import dev.timerwheel.Wait;
import java.io.IOException;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.springframework.http.client.ClientHttpResponse;

/** How the library beneath one of Spring's request factories is stopped. This class itself stands for an unknown one. */
class Transport {

    private static final Pattern LIBRARY =
            Pattern.compile("org\\.springframework\\.(?:boot\\.)?http\\.client\\.(\\w+)ClientHttpRequest\\w*");

    private static final ClassValue<Transport> BY_CLASS = new ClassValue<>() {
        @Override
        protected Transport computeValue(Class<?> type) {
            // By name, and each is loaded only when it is met, since most of the libraries are absent.
            Matcher name = LIBRARY.matcher(type.getName());
            return switch (name.matches() ? name.group(1) : "") {
                case "Jdk" -> new JdkTransport();
                case "HttpComponents" -> new ApacheTransport();
                case "Jetty" -> new JettyTransport();
                case "Reactor" -> new ReactorTransport();
                case "Simple" -> new UrlConnectionTransport();
                default -> type.getSuperclass() == null ? new Transport() : get(type.getSuperclass());
            };
        }
    };

    /** Returns the transport of a request, of a request factory, or of Boot's builder of factories. */
    static Transport of(Object requestOrFactory) {
        return BY_CLASS.get(requestOrFactory.getClass());
    }

    /** Gives the wait its stops, which last until the response is closed, and sends the request. */
    ClientHttpResponse send(DeadlineRequest request, Wait wait) throws IOException {
        return new DeadlineResponse(request.send(wait), wait);
    }

    /** Returns which rule this transport cannot meet, or null if it meets all. */
    @Nullable
    String shortfall() {
        return "A late request is refused, but one that is under way may not be stopped on this request factory";
    }
}

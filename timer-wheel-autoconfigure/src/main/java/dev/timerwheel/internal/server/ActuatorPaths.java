package dev.timerwheel.internal.server;

import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.actuate.autoconfigure.web.server.ManagementPortType;
import org.springframework.boot.actuate.endpoint.web.PathMappedEndpoints;
import org.springframework.boot.actuate.endpoint.web.WebServerNamespace;
import org.springframework.core.env.Environment;
import org.springframework.http.server.PathContainer;
import org.springframework.util.StringUtils;
import org.springframework.util.function.SingletonSupplier;
import org.springframework.web.util.pattern.PathPattern;
import org.springframework.web.util.pattern.PathPatternParser;

/** Tells which paths of the application's own server are Actuator's. Thread-safe. */
final class ActuatorPaths {

    // Found at the first request, since the filters are made long before the endpoints.
    private final SingletonSupplier<List<PathPattern>> patterns;

    ActuatorPaths(Supplier<@Nullable PathMappedEndpoints> endpoints, Environment environment) {
        this.patterns = SingletonSupplier.of(() -> find(endpoints.get(), environment));
    }

    boolean contains(PathContainer path) {
        return patterns.obtain().stream().anyMatch(pattern -> pattern.matches(path));
    }

    private static List<PathPattern> find(@Nullable PathMappedEndpoints endpoints, Environment environment) {
        if (endpoints == null) {
            return List.of();
        }
        List<String> paths = new ArrayList<>();
        if (ManagementPortType.get(environment) == ManagementPortType.SAME) {
            // With the base path "/", the endpoints stand among the application's own paths.
            String base = endpoints.getBasePath();
            paths.addAll(StringUtils.hasText(base) ? List.of(base) : endpoints.getAllPaths());
        }
        // Such as a health group's /readyz.
        endpoints.forEach(endpoint -> paths.addAll(endpoint.getAdditionalPaths(WebServerNamespace.SERVER)));
        String servlet = environment.getProperty("spring.mvc.servlet.path", "");
        return paths.stream()
                .map(path -> ("/" + servlet + "/" + path + "/**").replaceAll("/+", "/"))
                .map(PathPatternParser.defaultInstance::parse)
                .toList();
    }
}

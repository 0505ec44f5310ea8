package dev.timerwheel.support;

import java.util.List;
import org.springframework.boot.autoconfigure.AutoConfigurationImportFilter;
import org.springframework.boot.autoconfigure.AutoConfigurationMetadata;
import org.springframework.context.EnvironmentAware;
import org.springframework.core.env.Environment;

/**
 * The tests share one class path, on which Security would lock every test application and R2DBC would take away its
 * {@code DataSource}. So Spring configures these libraries only where a test asks: {@code test.with=security,r2dbc}.
 */
public final class OptInLibraries implements AutoConfigurationImportFilter, EnvironmentAware {

    private static final List<String> LIBRARIES = List.of(
            "security",
            "session",
            "integration",
            "cloud",
            "r2dbc",
            "redis",
            "mongo",
            "tracing",
            "grpc",
            "kafka",
            "amqp",
            "jms",
            "activemq",
            "elasticsearch");

    private List<String> wanted = List.of();

    @Override
    public void setEnvironment(Environment environment) {
        wanted = List.of(environment.getProperty("test.with", "").split(","));
    }

    @Override
    public boolean[] match(String[] configurations, AutoConfigurationMetadata metadata) {
        boolean[] matches = new boolean[configurations.length];
        for (int i = 0; i < matches.length; i++) {
            String name = String.valueOf(configurations[i]);
            matches[i] = !name.startsWith("org.springframework.")
                    || LIBRARIES.stream()
                            .filter(library -> name.contains("." + library + "."))
                            .allMatch(wanted::contains);
        }
        return matches;
    }
}

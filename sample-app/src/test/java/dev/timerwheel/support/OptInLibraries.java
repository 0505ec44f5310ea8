package dev.timerwheel.support;

import java.util.List;
import org.springframework.boot.autoconfigure.AutoConfigurationImportFilter;
import org.springframework.boot.autoconfigure.AutoConfigurationMetadata;
import org.springframework.context.EnvironmentAware;
import org.springframework.core.env.Environment;

/**
 * The tests share one class path, on which Security would lock every test application and gRPC would start a
 * server. So Spring configures these libraries only where a test asks: {@code test.with=security,grpc}.
 */
public final class OptInLibraries implements AutoConfigurationImportFilter, EnvironmentAware {

    private static final List<String> LIBRARIES = List.of(
            "security",
            "grpc",
            "kafka",
            "amqp",
            "rabbitmq",
            "jms",
            "activemq",
            "elasticsearch",
            "r2dbc",
            "redis",
            "mongodb",
            "ai",
            "openai",
            "anthropic");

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

package dev.timerwheel.support;

import dev.timerwheel.sample.SampleApplication;
import java.util.Map;
import java.util.UUID;
import org.springframework.boot.EnvironmentPostProcessor;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.context.config.ConfigDataEnvironmentPostProcessor;
import org.springframework.core.Ordered;
import org.springframework.core.env.ConfigurableEnvironment;
import org.springframework.core.env.MapPropertySource;

/**
 * The tests share one class path with the sample's {@code application.properties}. Only a test that starts the sample
 * gets them, with a database file of its own. Any other application reads {@code plain.properties}.
 */
public final class OptInSettings implements EnvironmentPostProcessor, Ordered {

    @Override
    public void postProcessEnvironment(ConfigurableEnvironment environment, SpringApplication application) {
        if (environment.containsProperty("spring.config.name")) {
            return;
        }
        Map<String, Object> settings = application.getAllSources().contains(SampleApplication.class)
                ? Map.of("sample.data-directory", "./target/test-data/" + UUID.randomUUID())
                : Map.of("spring.config.name", "plain");
        environment.getPropertySources().addLast(new MapPropertySource("optInSettings", settings));
    }

    @Override
    public int getOrder() {
        return ConfigDataEnvironmentPostProcessor.ORDER - 1;
    }
}

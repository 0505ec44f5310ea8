package dev.timerwheel.bench.application;

import java.util.ArrayList;
import java.util.List;
import org.springframework.boot.Banner;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.autoconfigure.aop.AopAutoConfiguration;
import org.springframework.boot.autoconfigure.context.PropertyPlaceholderAutoConfiguration;
import org.springframework.boot.autoconfigure.http.HttpMessageConvertersAutoConfiguration;
import org.springframework.boot.autoconfigure.jackson.JacksonAutoConfiguration;
import org.springframework.boot.autoconfigure.web.servlet.DispatcherServletAutoConfiguration;
import org.springframework.boot.autoconfigure.web.servlet.ServletWebServerFactoryAutoConfiguration;
import org.springframework.boot.autoconfigure.web.servlet.WebMvcAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.boot.context.annotation.Configurations;
import org.springframework.boot.context.annotation.ImportCandidates;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.support.GenericApplicationContext;
import org.springframework.util.ClassUtils;

/** Builds an application from chosen auto-configurations, since the class path has many more than any one would. */
final class Boot {

    private final List<Class<?>> configurations =
            new ArrayList<>(List.of(PropertyPlaceholderAutoConfiguration.class, AopAutoConfiguration.class));
    private final SpringApplicationBuilder builder;

    Boot(Class<?>... beans) {
        builder = new SpringApplicationBuilder(beans)
                .web(WebApplicationType.NONE)
                .bannerMode(Banner.Mode.OFF)
                // Or the JVM's exit would wait for the requests that a workload has left hanging.
                .registerShutdownHook(false);
    }

    Boot with(Class<?>... more) {
        configurations.addAll(List.of(more));
        return this;
    }

    Boot withProperties(String... properties) {
        builder.properties(properties);
        return this;
    }

    <T> Boot withBean(Class<T> type, T bean) {
        builder.initializers((GenericApplicationContext context) -> context.registerBean(type, () -> bean));
        return this;
    }

    Boot withTimerWheel() {
        ImportCandidates.load(AutoConfiguration.class, null).getCandidates().stream()
                .filter(name -> name.startsWith("dev.timerwheel."))
                .forEach(name -> configurations.add(ClassUtils.resolveClassName(name, null)));
        return this;
    }

    Boot withJson() {
        return with(JacksonAutoConfiguration.class, HttpMessageConvertersAutoConfiguration.class);
    }

    Boot withTomcat() {
        builder.web(WebApplicationType.SERVLET);
        return withJson()
                .with(
                        ServletWebServerFactoryAutoConfiguration.class,
                        DispatcherServletAutoConfiguration.class,
                        WebMvcAutoConfiguration.class)
                .withProperties("server.address=127.0.0.1", "server.port=0");
    }

    ConfigurableApplicationContext start() {
        return builder.sources(
                        Configurations.getClasses(AutoConfigurations.of(configurations.toArray(Class<?>[]::new))))
                .run();
    }

    static String address(ConfigurableApplicationContext server) {
        return "http://127.0.0.1:" + server.getEnvironment().getRequiredProperty("local.server.port");
    }
}

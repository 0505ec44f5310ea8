package dev.timerwheel.autoconfigure;

import static org.assertj.core.api.Assertions.assertThat;

import dev.timerwheel.internal.endpoint.ReactiveConsoleEndpoint;
import dev.timerwheel.internal.endpoint.ServletConsoleEndpoint;
import java.io.File;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.actuate.autoconfigure.endpoint.EndpointAutoConfiguration;
import org.springframework.boot.actuate.autoconfigure.endpoint.web.WebEndpointAutoConfiguration;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.convert.ApplicationConversionService;
import org.springframework.boot.test.context.runner.ReactiveWebApplicationContextRunner;
import org.springframework.boot.test.context.runner.WebApplicationContextRunner;

class TimerWheelConsoleAutoConfigurationTest {

    private static final String INCLUDE = "management.endpoints.web.exposure.include=";
    private static final AutoConfigurations CONFIGURATIONS = AutoConfigurations.of(
            TimerWheelAutoConfiguration.class, EndpointAutoConfiguration.class, WebEndpointAutoConfiguration.class);

    private final WebApplicationContextRunner app = new WebApplicationContextRunner()
            .withInitializer(
                    context -> context.getEnvironment().setConversionService(new ApplicationConversionService()))
            .withConfiguration(CONFIGURATIONS)
            .withPropertyValues(INCLUDE + "timerwheel,timerwheelui");

    @ParameterizedTest
    @ValueSource(
            strings = {
                INCLUDE + "timerwheel",
                "management.endpoint.timerwheelui.access=none",
                "timer-wheel.enabled=false"
            })
    void thereIsNoConsoleUnlessItIsExposedAndOn(String property) {
        app.withPropertyValues(property)
                .run(context -> assertThat(context).hasNotFailed().doesNotHaveBean(ServletConsoleEndpoint.class));
    }

    @ParameterizedTest
    @CsvSource({
        "'', false",
        "management.endpoint.timerwheel.access=unrestricted, true",
        "management.endpoints.access.default=unrestricted, false",
        "management.endpoint.timerwheel.enabled=true, false",
        "management.endpoint.timerwheelui.access=unrestricted, false",
        "management.endpoint.timerwheel.access=unrestricted management.endpoints.access.max-permitted=read-only, false"
    })
    void thePageOffersChangesExactlyWhereTheEndpointTakesThem(String properties, boolean writable) {
        app.withPropertyValues(properties.split(" ", -1))
                .run(context -> assertThat(
                                context.getBean(ServletConsoleEndpoint.class).console())
                        .contains("data-writable=\"" + writable + "\"", "data-exposed=\"true\""));
    }

    @Test
    void thePageKnowsWhenItsEndpointIsNotExposed() {
        app.withPropertyValues(INCLUDE + "timerwheelui")
                .run(context -> assertThat(
                                context.getBean(ServletConsoleEndpoint.class).console())
                        .contains("data-exposed=\"false\""));
    }

    @Test
    void aMappedPathStaysText() {
        app.withPropertyValues("management.endpoints.web.path-mapping.timerwheel=a\"><b")
                .run(context -> assertThat(
                                context.getBean(ServletConsoleEndpoint.class).console())
                        .contains("data-report-path=\"a&quot;&gt;&lt;b\""));
    }

    /** A filtering class loader hides classes from conditions only. Here the jars are gone, so linking would fail too. */
    @Test
    void bothKindsOfApplicationServeItWithoutSpringSecuritysJars() throws Exception {
        List<URL> classPath = new ArrayList<>();
        for (String entry : System.getProperty("java.class.path").split(File.pathSeparator, -1)) {
            if (!entry.isEmpty() && !entry.contains("spring-security")) {
                classPath.add(Path.of(entry).toUri().toURL());
            }
        }
        try (URLClassLoader loader =
                new URLClassLoader(classPath.toArray(URL[]::new), ClassLoader.getPlatformClassLoader())) {
            assertThat(loader.getResource("org/springframework/security/web/csrf/CsrfToken.class"))
                    .isNull();
            FutureTask<?> run = new FutureTask<>((Callable<?>)
                    loader.loadClass(Pages.class.getName()).getConstructor().newInstance());
            Thread thread = new Thread(run);
            thread.setContextClassLoader(loader);
            thread.start();

            assertThat((List<?>) run.get())
                    .hasSize(2)
                    .allSatisfy(page -> assertThat((String) page).contains("data-csrf-token=\"\""));
        }
    }

    public static class Pages implements Callable<List<String>> {

        @Override
        public List<String> call() {
            List<String> pages = new ArrayList<>();
            new WebApplicationContextRunner()
                    .withConfiguration(CONFIGURATIONS)
                    .withPropertyValues(INCLUDE + "*")
                    .run(context -> pages.add(
                            context.getBean(ServletConsoleEndpoint.class).console()));
            new ReactiveWebApplicationContextRunner()
                    .withConfiguration(CONFIGURATIONS)
                    .withPropertyValues(INCLUDE + "*")
                    .run(context -> pages.add(context.getBean(ReactiveConsoleEndpoint.class)
                            .console()
                            .block()));
            return pages;
        }
    }
}

package dev.timerwheel.autoconfigure;

import static org.assertj.core.api.Assertions.assertThat;

import dev.timerwheel.TimerTemplate;
import java.io.File;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.Test;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.context.annotation.AnnotationConfigApplicationContext;

/** A filtering class loader hides classes from conditions only. Here the jars are gone, so linking would fail too. */
class WithoutActuatorJarsTest {

    private static final String ABSENT = "(spring-boot-(actuator|health)|micrometer-(core|registry|jakarta)).*";

    @Test
    void theWheelWorks() throws Exception {
        List<URL> classPath = new ArrayList<>();
        for (String entry : System.getProperty("java.class.path").split(File.pathSeparator, -1)) {
            if (!entry.isEmpty() && !Path.of(entry).getFileName().toString().matches(ABSENT)) {
                classPath.add(Path.of(entry).toUri().toURL());
            }
        }
        try (URLClassLoader loader =
                new URLClassLoader(classPath.toArray(URL[]::new), ClassLoader.getPlatformClassLoader())) {
            assertThat(loader.getResource("io/micrometer/core/instrument/MeterRegistry.class"))
                    .isNull();
            Object application = loader.loadClass(Application.class.getName())
                    .getConstructor()
                    .newInstance();
            FutureTask<?> run = new FutureTask<>((Callable<?>) application);
            Thread thread = new Thread(run);
            thread.setContextClassLoader(loader);
            thread.start();

            assertThat(run.get()).isEqualTo("answered");
        }
    }

    @ImportAutoConfiguration(TimerWheelAutoConfiguration.class)
    public static class Application implements Callable<String> {

        @Override
        public String call() {
            try (AnnotationConfigApplicationContext context = new AnnotationConfigApplicationContext(getClass())) {
                return context.getBean(TimerTemplate.class)
                        .named("quote")
                        .call(Duration.ofMinutes(1), () -> "answered");
            }
        }
    }
}

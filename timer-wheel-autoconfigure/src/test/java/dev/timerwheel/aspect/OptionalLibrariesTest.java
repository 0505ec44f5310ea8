package dev.timerwheel.aspect;

import static java.time.Duration.ofMillis;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.timerwheel.VirtualTime;
import dev.timerwheel.WheelTimeout;
import dev.timerwheel.autoconfigure.TimerWheelAutoConfiguration;
import dev.timerwheel.autoconfigure.WheelTimeoutAutoConfiguration;
import java.io.File;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.context.annotation.AnnotationConfigApplicationContext;

/** The aspect in a class loader that has only the libraries which the module requires. */
class OptionalLibrariesTest {

    private static final String REQUIRED = "(spring-(aop|beans|boot|boot-autoconfigure|context|core|expression|jcl)"
            + "|context-propagation|micrometer-(commons|observation))-\\d.*";

    static class Work {

        @Autowired
        private VirtualTime time;

        @WheelTimeout(value = "100ms", fallback = "answer")
        String blocking() {
            time.advance(ofMillis(100));
            return "late";
        }

        String answer() {
            return "answer";
        }

        @WheelTimeout("1m")
        CompletableFuture<String> future() {
            return completedFuture("future");
        }
    }

    public static final class Application implements Callable<String> {

        @Override
        public String call() {
            try (AnnotationConfigApplicationContext context = new AnnotationConfigApplicationContext(
                    VirtualTime.class,
                    Work.class,
                    TimerWheelAutoConfiguration.class,
                    WheelTimeoutAutoConfiguration.class)) {
                Work work = context.getBean(Work.class);
                return work.blocking() + " " + work.future().join();
            }
        }
    }

    @Test
    void needsNeitherAspectjReactorKotlinTransactionsNorSlf4j() throws Exception {
        List<URL> classpath = new ArrayList<>();
        for (String entry : System.getProperty("java.class.path").split(File.pathSeparator, -1)) {
            if (!entry.endsWith(".jar")
                    || Path.of(entry).getFileName().toString().matches(REQUIRED)) {
                classpath.add(Path.of(entry).toUri().toURL());
            }
        }
        try (URLClassLoader bare =
                new URLClassLoader(classpath.toArray(URL[]::new), ClassLoader.getPlatformClassLoader())) {
            assertThatThrownBy(() -> bare.loadClass("org.reactivestreams.Publisher"))
                    .isInstanceOf(ClassNotFoundException.class);
            FutureTask<?> run = new FutureTask<>((Callable<?>)
                    bare.loadClass(Application.class.getName()).getConstructor().newInstance());
            Thread thread = new Thread(run);
            thread.setContextClassLoader(bare);
            thread.start();
            assertThat(run.get()).isEqualTo("answer future");
        }
    }
}

package dev.timerwheel.endurance;

import static java.time.Duration.ofHours;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.timerwheel.TimeoutMode;
import dev.timerwheel.TimerTemplate;
import dev.timerwheel.TimerWheel;
import dev.timerwheel.WheelTimeout;
import dev.timerwheel.WheelTimeoutException;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.binder.MeterBinder;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.lang.ref.WeakReference;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.context.annotation.ImportCandidates;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.boot.context.properties.source.MapConfigurationPropertySource;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.cglib.core.ClassNameReader;
import org.springframework.util.ClassUtils;

/** As in a redeployment, each context has a class loader of its own, which holds the application and this library. */
@Tag("slow")
class ContextLeakTest {

    private static final int CONTEXTS = 100;

    @Test
    @Timeout(300)
    void hundredContextsLeaveNoThreadAndNoClassLoader(@TempDir Path logs) throws Exception {
        // Spring's caches hold classes softly, which is no leak.
        ChildJvm.assertSucceeds(
                ContextLeakTest.class, logs, "-Xmx256m", "-XX:+UseSerialGC", "-XX:SoftRefLRUPolicyMSPerMB=0");
    }

    public static void main(String[] args) throws Exception {
        // This class of Spring keeps an exception in a static field, and with it the classes on the stack that loaded
        // it.
        Class.forName(ClassNameReader.class.getName());
        // Boot's shared converter keeps the context class loader of the first thread that binds a property.
        new Binder(new MapConfigurationPropertySource(Map.of("first", "1"))).bind("first", Integer.class);
        List<WeakReference<ClassLoader>> loaders = new ArrayList<>();
        Set<Thread> before = Thread.getAllStackTraces().keySet();
        for (int i = 0; i < CONTEXTS; i++) {
            loaders.add(deployAndClose());
            assertThat(Thread.getAllStackTraces().keySet())
                    .as("threads after context %d", i)
                    .isSubsetOf(before);
        }
        // Java 17 caches the type of the last component for which it has linked a record's equals.
        record Last(Thread component) {}
        assertThat(new Last(null)).isEqualTo(new Last(null));
        await().atMost(ofSeconds(20)).untilAsserted(() -> {
            System.gc();
            assertThat(IntStream.range(0, CONTEXTS).filter(i -> !loaders.get(i).refersTo(null)))
                    .as("contexts whose class loader is still reachable")
                    .isEmpty();
        });
    }

    // On this long-lived thread, so that a value left in a thread-local would keep the loader.
    private static WeakReference<ClassLoader> deployAndClose() throws Exception {
        ClassLoader own = Thread.currentThread().getContextClassLoader();
        try (Deployment loader = new Deployment()) {
            Thread.currentThread().setContextClassLoader(loader);
            loader.loadClass(Application.class.getName())
                    .asSubclass(Runnable.class)
                    .getConstructor()
                    .newInstance()
                    .run();
            return new WeakReference<>(loader);
        } finally {
            Thread.currentThread().setContextClassLoader(own);
        }
    }

    /** Opens a context, starts every kind of thread that the library has, and closes it with timers pending. */
    public static final class Application implements Runnable {

        @Override
        public void run() {
            ClassLoader loader = getClass().getClassLoader();
            Class<?>[] ours = ImportCandidates.load(AutoConfiguration.class, loader).getCandidates().stream()
                    .filter(name -> name.startsWith("dev.timerwheel."))
                    .map(name -> ClassUtils.resolveClassName(name, loader))
                    .toArray(Class<?>[]::new);
            new ApplicationContextRunner()
                    .withConfiguration(AutoConfigurations.of(ours))
                    .withBean(SimpleMeterRegistry.class)
                    .withBean(Slow.class)
                    .run(context -> {
                        MeterRegistry meters = context.getBean(MeterRegistry.class);
                        context.getBeansOfType(MeterBinder.class).values().forEach(binder -> binder.bindTo(meters));
                        TimerTemplate timers = context.getBean(TimerTemplate.class);
                        assertThatThrownBy(context.getBean(Slow.class)::sleep)
                                .isInstanceOf(WheelTimeoutException.class);
                        timers.withMode(TimeoutMode.ABANDON).call(ofHours(1), timers::lowresNanoTime);
                        CompletableFuture<Boolean> ran = new CompletableFuture<>();
                        timers.scheduleEvery(ofMillis(1), ofHours(1), () -> ran.complete(true));
                        ran.join();
                    });
        }
    }

    public static class Slow {

        @WheelTimeout("2ms")
        public void sleep() throws InterruptedException {
            Thread.sleep(60_000);
        }
    }

    private static final class Deployment extends URLClassLoader {

        Deployment() {
            super(new URL[] {home(TimerWheel.class), home(Deployment.class)}, Deployment.class.getClassLoader());
        }

        @Override
        protected synchronized Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
            if (!name.startsWith("dev.timerwheel.")) {
                return super.loadClass(name, resolve);
            }
            Class<?> loaded = findLoadedClass(name);
            return loaded != null ? loaded : findClass(name);
        }

        private static URL home(Class<?> type) {
            return type.getProtectionDomain().getCodeSource().getLocation();
        }
    }
}

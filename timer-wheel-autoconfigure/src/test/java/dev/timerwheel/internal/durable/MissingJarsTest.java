package dev.timerwheel.internal.durable;

import static org.assertj.core.api.Assertions.assertThat;

import dev.timerwheel.VirtualTime;
import dev.timerwheel.autoconfigure.TimerWheelAutoConfiguration;
import dev.timerwheel.autoconfigure.TimerWheelDurableAutoConfiguration;
import dev.timerwheel.durable.DurableTimer;
import dev.timerwheel.durable.DurableTimers;
import java.io.File;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.FutureTask;
import javax.sql.DataSource;
import org.h2.jdbcx.JdbcDataSource;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.aot.hint.RuntimeHints;
import org.springframework.context.annotation.AnnotationConfigApplicationContext;

/** Spring's {@code FilteredClassLoader} hides a library from conditions alone. Here its jar is really absent. */
@Tag("slow")
class MissingJarsTest {

    private static final String REQUIRED = "spring-(aop|beans|boot|boot-autoconfigure|context|core|expression|jcl)"
            + "|context-propagation|micrometer-(commons|observation)";

    @Test
    void anApplicationThatDoesNotUseThemNeedsNoLibraryEvenAheadOfTime() throws Exception {
        assertThat(run(DoesNotUseThem.class, "")).isEqualTo("started");
    }

    @ParameterizedTest
    @CsvSource({
        "|h2|spring-(jdbc|tx), Add the dependency com.github.kagkarlsson:db-scheduler",
        "|h2|db-scheduler|slf4j-api, Add the dependency org.springframework.boot:spring-boot-starter-jdbc",
        "|h2|db-scheduler|slf4j-api|spring-(jdbc|tx), fired [a]"
    })
    void oneThatUsesThemIsToldWhatItLacksAndNeedsNoMicrometer(String libraries, String outcome) throws Exception {
        assertThat(run(UsesThem.class, libraries)).contains(outcome);
    }

    private static String run(Class<?> application, String libraries) throws Exception {
        List<URL> classpath = new ArrayList<>();
        for (String entry : System.getProperty("java.class.path").split(File.pathSeparator, -1)) {
            String file = Path.of(entry).getFileName().toString();
            if (!file.endsWith(".jar") || file.matches("(" + REQUIRED + libraries + ")-\\d.*")) {
                classpath.add(Path.of(entry).toUri().toURL());
            }
        }
        try (URLClassLoader bare =
                new URLClassLoader(classpath.toArray(URL[]::new), ClassLoader.getPlatformClassLoader())) {
            FutureTask<?> run = new FutureTask<>((Callable<?>)
                    bare.loadClass(application.getName()).getConstructor().newInstance());
            Thread thread = new Thread(run);
            thread.setContextClassLoader(bare);
            thread.start();
            return (String) run.get();
        }
    }

    public static final class DoesNotUseThem implements Callable<String> {

        @Override
        public String call() {
            try (var started = wired();
                    var processed = wired()) {
                started.refresh();
                processed.refreshForAotProcessing(new RuntimeHints());
                return "started";
            }
        }

        static AnnotationConfigApplicationContext wired() {
            var context = new AnnotationConfigApplicationContext();
            context.register(
                    VirtualTime.class, TimerWheelAutoConfiguration.class, TimerWheelDurableAutoConfiguration.class);
            return context;
        }
    }

    public static final class UsesThem implements Callable<String> {

        private final List<String> fired = new ArrayList<>();

        @DurableTimer("remind")
        void remind(String key) {
            fired.add(key);
        }

        @Override
        public String call() {
            JdbcDataSource h2 = new JdbcDataSource();
            h2.setURL("jdbc:h2:mem:jars;DB_CLOSE_DELAY=-1;DB_CLOSE_ON_EXIT=FALSE");
            try (var context = DoesNotUseThem.wired()) {
                context.registerBean(DataSource.class, () -> h2);
                context.registerBean(UsesThem.class, () -> this);
                context.refresh();
                context.getBean(DurableTimers.class).schedule("remind", "a", Duration.ofHours(1));
                context.getBean(VirtualTime.class).advance(Duration.ofHours(1));
                return "fired " + fired;
            } catch (IllegalStateException e) {
                return e.toString();
            }
        }
    }
}

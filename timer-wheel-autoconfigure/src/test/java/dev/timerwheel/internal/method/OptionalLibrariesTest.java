package dev.timerwheel.internal.method;

import static java.time.Duration.ofMillis;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.timerwheel.VirtualTime;
import dev.timerwheel.WheelTimeout;
import dev.timerwheel.autoconfigure.TimerWheelAutoConfiguration;
import java.io.File;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.FutureTask;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.aop.Advisor;
import org.springframework.aop.support.NameMatchMethodPointcutAdvisor;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.beans.factory.config.BeanDefinition;
import org.springframework.context.annotation.AnnotationConfigApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Role;
import org.springframework.scheduling.annotation.Async;
import org.springframework.scheduling.annotation.EnableAsync;

/** The aspect in a class loader that has only the libraries which the module requires. */
class OptionalLibrariesTest {

    private static final String REQUIRED = "(spring-(aop|beans|boot|boot-autoconfigure|context|core|expression|jcl)"
            + "|context-propagation|HdrHistogram|micrometer-(commons|observation))-\\d.*";

    @EnableAsync
    static class Work {

        /** Advice that is none of the kinds which the aspect knows. */
        @Bean
        @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
        static Advisor other() {
            NameMatchMethodPointcutAdvisor advisor =
                    new NameMatchMethodPointcutAdvisor((MethodInterceptor) MethodInvocation::proceed);
            advisor.setMappedName("future");
            return advisor;
        }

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

        @Async
        @WheelTimeout("1m")
        CompletableFuture<String> future() {
            return completedFuture("future");
        }
    }

    public static final class Application implements Callable<String> {

        @Override
        public String call() {
            try (AnnotationConfigApplicationContext context = new AnnotationConfigApplicationContext(
                    VirtualTime.class, Work.class, TimerWheelAutoConfiguration.class)) {
                Work work = context.getBean(Work.class);
                return work.blocking() + " " + work.future().join();
            }
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {REQUIRED, REQUIRED + "|spring-tx-.*"})
    void needsNeitherAspectjReactorKotlinTransactionsNorSlf4j(String libraries) throws Exception {
        List<URL> classpath = new ArrayList<>();
        for (String entry : System.getProperty("java.class.path").split(File.pathSeparator, -1)) {
            if (!entry.endsWith(".jar")
                    || Path.of(entry).getFileName().toString().matches(libraries)) {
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

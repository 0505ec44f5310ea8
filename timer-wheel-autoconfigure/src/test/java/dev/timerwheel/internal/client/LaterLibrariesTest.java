package dev.timerwheel.internal.client;

import static java.time.Duration.ZERO;
import static java.time.Duration.ofHours;
import static org.assertj.core.api.Assertions.assertThat;

import dev.timerwheel.autoconfigure.TimerWheelAutoConfiguration;
import java.time.Instant;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import net.javacrumbs.shedlock.core.DefaultLockingTaskExecutor;
import net.javacrumbs.shedlock.core.LockConfiguration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.data.redis.connection.lettuce.LettuceConnection;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;
import org.springframework.util.ClassUtils;

/** A version of ShedLock or Spring Data Redis that has renamed a private field stops no application. */
@ExtendWith(OutputCaptureExtension.class)
class LaterLibrariesTest {

    @Test
    void applicationStartsAndIsWarned(CapturedOutput output) {
        WithoutFields.run(
                Set.of(
                        DefaultLockingTaskExecutor.class.getName() + ".lockProvider",
                        LettuceConnection.class.getName() + ".asyncDedicatedConnection"),
                Application.class);

        assertThat(output.getAll()).contains("no field 'lockProvider'", "redis client 'redis'");
    }

    public static class Application implements Runnable {

        @Override
        public void run() {
            // Spring reads annotations through this loader.
            ClassLoader former =
                    ClassUtils.overrideThreadContextClassLoader(getClass().getClassLoader());
            try {
                start();
            } finally {
                ClassUtils.overrideThreadContextClassLoader(former);
            }
        }

        private void start() {
            AtomicBoolean unlocked = new AtomicBoolean();
            new ApplicationContextRunner()
                    .withClassLoader(getClass().getClassLoader())
                    .withConfiguration(AutoConfigurations.of(TimerWheelAutoConfiguration.class))
                    .withBean("redis", LettuceConnectionFactory.class, LettuceConnectionFactory::new)
                    .withBean(
                            DefaultLockingTaskExecutor.class,
                            () -> new DefaultLockingTaskExecutor(lock -> Optional.of(() -> unlocked.set(true))))
                    .run(context -> {
                        context.getBean(DefaultLockingTaskExecutor.class)
                                .executeWithLock(
                                        (Runnable) () -> {},
                                        new LockConfiguration(Instant.now(), "job", ofHours(1), ZERO));
                        assertThat(unlocked).isTrue();
                        assertThat(context.getBean("redis")).isExactlyInstanceOf(LettuceConnectionFactory.class);
                        assertThat(StoreApplication.surveyed(context, ClientKind.REDIS))
                                .singleElement()
                                .satisfies(client -> {
                                    assertThat(client.reached()).isFalse();
                                    assertThat(client.shortfall()).contains("asyncDedicatedConnection");
                                });
                    });
        }
    }
}

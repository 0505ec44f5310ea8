package dev.timerwheel.internal.cleanup;

import static java.time.Duration.ZERO;
import static java.time.Duration.ofHours;
import static org.assertj.core.api.Assertions.assertThat;

import dev.timerwheel.Deadline;
import dev.timerwheel.TimerTemplate;
import dev.timerwheel.autoconfigure.TimerWheelAutoConfiguration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import net.javacrumbs.shedlock.core.LockConfiguration;
import net.javacrumbs.shedlock.core.LockProvider;
import net.javacrumbs.shedlock.core.SimpleLock;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.springframework.aop.support.AopUtils;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.integration.support.locks.DefaultLockRegistry;

/** However a source of locks is written, the application starts. */
@ExtendWith(OutputCaptureExtension.class)
class LockPostProcessorTest {

    private final ApplicationContextRunner app =
            new ApplicationContextRunner().withConfiguration(AutoConfigurations.of(TimerWheelAutoConfiguration.class));

    @Test
    void aLambdaUnlocksWithNoDeadlineAndNoInterrupt() {
        List<Boolean> seen = new ArrayList<>();
        LockProvider provider = configuration -> Optional.of(() -> {
            seen.add(Deadline.current().isPresent());
            seen.add(Thread.currentThread().isInterrupted());
        });
        app.withBean(LockProvider.class, () -> provider).run(context -> {
            SimpleLock lock = context.getBean(LockProvider.class)
                    .lock(new LockConfiguration(Instant.now(), "a", ofHours(1), ZERO))
                    .orElseThrow();
            context.getBean(TimerTemplate.class).run(ofHours(1), () -> {
                Thread.currentThread().interrupt();
                lock.unlock();
                seen.add(Thread.interrupted());
            });
        });
        assertThat(seen).containsExactly(false, false, true);
    }

    @Test
    void aFinalClassIsLeftAloneWithAWarning(CapturedOutput output) {
        app.withBean("closed", Closed.class)
                .withBean("local", DefaultLockRegistry.class)
                .run(context ->
                        assertThat(context).hasSingleBean(Closed.class).hasSingleBean(DefaultLockRegistry.class));
        assertThat(output).contains("'closed' from releasing a lock").doesNotContain("'local' from");
    }

    @Test
    void aProviderInACircularReferenceIsAdvised() {
        app.withAllowCircularReferences(true).withBean(Circular.class).run(context -> {
            Circular provider = context.getBean(Circular.class);
            assertThat(AopUtils.isAopProxy(provider)).isTrue();
            assertThat(provider.injected()).isSameAs(provider);
        });
    }

    static final class Closed extends Open {}

    static class Circular extends Open {
        @Autowired
        private Circular self;

        Circular injected() {
            return self;
        }
    }

    static class Open implements LockProvider {
        @Override
        public Optional<SimpleLock> lock(LockConfiguration configuration) {
            return Optional.empty();
        }
    }
}

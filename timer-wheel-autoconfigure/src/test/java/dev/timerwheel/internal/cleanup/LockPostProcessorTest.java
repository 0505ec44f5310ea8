package dev.timerwheel.internal.cleanup;

import static java.time.Duration.ZERO;
import static java.time.Duration.ofHours;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.timerwheel.Deadline;
import dev.timerwheel.TimerTemplate;
import dev.timerwheel.VirtualTime;
import dev.timerwheel.Wait;
import dev.timerwheel.WheelTimeoutException;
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
import org.springframework.batch.core.repository.JobRepository;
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

    private Runnable hang;

    @Test
    void aLambdaUnlocksWithTimeToSpareAndNoInterrupt() {
        List<Boolean> seen = new ArrayList<>();
        LockProvider provider = configuration -> Optional.of(() -> {
            seen.add(Deadline.current().orElseThrow().remaining().compareTo(ofHours(1)) <= 0);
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
    void anUnlockThatHangsIsStoppedAndLetsNoOtherWorkThrough() {
        app.withBean(VirtualTime.class)
                .withBean(LockProvider.class, () -> configuration -> Optional.of(() -> hang.run()))
                .run(context -> {
                    VirtualTime time = context.getBean(VirtualTime.class);
                    SimpleLock lock = context.getBean(LockProvider.class)
                            .lock(new LockConfiguration(Instant.now(), "a", ofHours(1), ZERO))
                            .orElseThrow();
                    List<Boolean> stopped = new ArrayList<>();
                    hang = () -> List.of(9, 2).forEach(seconds -> {
                        time.advance(ofSeconds(seconds));
                        stopped.add(isRefused());
                    });
                    assertThatThrownBy(() -> context.getBean(TimerTemplate.class)
                                    .run(ofSeconds(1), () -> {
                                        time.advance(ofSeconds(5));
                                        lock.unlock();
                                        stopped.add(isRefused());
                                    }))
                            .isInstanceOf(WheelTimeoutException.class);
                    assertThat(stopped).containsExactly(false, true, true);
                });
    }

    /** After an interrupt this is the first operation. If it fails, the job is UNKNOWN and can never be restarted. */
    @Test
    void aBatchJobRecordsThatItHasFailed() {
        List<Boolean> refused = new ArrayList<>();
        app.withBean(VirtualTime.class)
                .withBean(JobRepository.class, () -> Runnable::run)
                .run(context -> assertThatThrownBy(() -> context.getBean(TimerTemplate.class)
                                .run(ofSeconds(1), () -> {
                                    context.getBean(VirtualTime.class).advance(ofSeconds(1));
                                    context.getBean(JobRepository.class).update(() -> refused.add(isRefused()));
                                }))
                        .isInstanceOf(WheelTimeoutException.class));
        assertThat(refused).containsExactly(false);
    }

    private static boolean isRefused() {
        try (Wait wait = Deadline.waitFor("server")) {
            return catchThrowable(wait::check) != null;
        }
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

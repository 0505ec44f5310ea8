package dev.timerwheel.internal.scheduling;

import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.aot.hint.RuntimeHints;
import org.springframework.aot.hint.RuntimeHintsRegistrar;
import org.springframework.core.task.support.CompositeTaskDecorator;
import org.springframework.scheduling.concurrent.SimpleAsyncTaskScheduler;
import org.springframework.scheduling.concurrent.ThreadPoolTaskScheduler;
import org.springframework.util.ReflectionUtils;

/** Internal. Tells Spring's ahead-of-time processing which fields {@link FormerScheduler} reads. */
public final class SchedulerHints implements RuntimeHintsRegistrar {

    @Override
    public void registerHints(RuntimeHints hints, @Nullable ClassLoader classLoader) {
        List.of(ThreadPoolTaskScheduler.class, SimpleAsyncTaskScheduler.class, CompositeTaskDecorator.class)
                .forEach(type -> ReflectionUtils.doWithFields(type, hints.reflection()::registerField));
    }
}

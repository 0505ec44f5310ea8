package dev.timerwheel.internal.loop;

import java.time.Duration;
import java.util.concurrent.Executor;
import java.util.concurrent.ThreadFactory;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * What an {@link Engine} is built from.
 *
 * @param callbackExecutor runs callbacks in place of the engine's own pool
 * @param callbackThreadFactory without an executor, gives each callback a thread of its own in place of that pool
 * @param manual whether the engine has no threads and is driven through {@link Engine#runDue}
 * @param threadStarter {@link Thread#start}, or a stand-in that fails as it can
 */
public record EngineSettings(
        int loops,
        int maxPendingPerLoop,
        int callbackThreads,
        @Nullable Executor callbackExecutor,
        @Nullable ThreadFactory callbackThreadFactory,
        Duration lowresResolution,
        TimeSource time,
        boolean manual,
        Consumer<Thread> threadStarter) {}

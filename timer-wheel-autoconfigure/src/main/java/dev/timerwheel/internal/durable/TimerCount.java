package dev.timerwheel.internal.durable;

import java.time.Instant;
import org.jspecify.annotations.Nullable;

/** Internal. The stored timers of one name and its former names, over all instances. */
public record TimerCount(
        String name,
        boolean handled,
        long pending,
        long overdue,
        long failing,
        long running,
        @Nullable Long oldestRunningMillis,
        @Nullable Instant nextDue) {}

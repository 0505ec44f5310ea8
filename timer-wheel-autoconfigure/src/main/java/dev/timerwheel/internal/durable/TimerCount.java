package dev.timerwheel.internal.durable;

import java.time.Instant;
import org.jspecify.annotations.Nullable;

/** Internal. The stored timers of one name, over all instances. */
public record TimerCount(
        String name,
        long pending,
        long overdue,
        long failing,
        @Nullable Instant nextDue) {}

package dev.timerwheel.internal.durable;

import java.time.Duration;

/**
 * Internal. The checked properties of durable timers.
 *
 * @param shutdownWait how long a running method may take to finish before it is interrupted
 */
public record DurableSettings(
        InitializeSchema initializeSchema,
        String table,
        Duration pollInterval,
        Duration recoverAfter,
        int threads,
        Duration shutdownWait) {

    private static final int HEARTBEATS_TO_RECOVER = 6;

    /** After so many missed heartbeats a run is suspected. The rest of {@code recoverAfter} is its {@link #grace}. */
    static final int HEARTBEATS_TO_SUSPECT = 4;

    Duration heartbeatInterval() {
        return recoverAfter.dividedBy(HEARTBEATS_TO_RECOVER);
    }

    Duration suspectAfter() {
        return heartbeatInterval().multipliedBy(HEARTBEATS_TO_SUSPECT);
    }

    Duration grace() {
        return recoverAfter.minus(suspectAfter());
    }
}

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
    private static final int HEARTBEATS_TO_SUSPECT = 4;

    Duration heartbeatInterval() {
        return recoverAfter.dividedBy(HEARTBEATS_TO_RECOVER);
    }

    Duration suspectAfter() {
        return heartbeatInterval().multipliedBy(HEARTBEATS_TO_SUSPECT);
    }

    /** How long the server may be silent on a statement that waits for no lock, so that a heartbeat can still follow. */
    Duration statementTimeout() {
        return Duration.ofSeconds(Math.max(2, Math.min(10, grace().toSeconds())));
    }

    Duration grace() {
        return recoverAfter.minus(suspectAfter());
    }
}

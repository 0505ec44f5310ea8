package dev.timerwheel.internal.durable;

import java.nio.file.Path;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** The long form of {@link FleetTest}, which {@code .ci/soak durable} runs. */
class FleetSoak {

    @Test
    @Timeout(value = 20, unit = TimeUnit.MINUTES)
    void noTimerIsLostEarlyOrRepeatedThroughKillsAndOutages(@TempDir Path logs) throws Exception {
        try (Fleet fleet = new Fleet(logs)) {
            int kills = Integer.getInteger("timerwheel.soak.kills", 20);
            fleet.endure(500 * kills, kills);
        }
    }
}

package dev.timerwheel.internal.durable;

import java.nio.file.Path;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.condition.EnabledIfEnvironmentVariable;
import org.junit.jupiter.api.io.TempDir;

@EnabledIfEnvironmentVariable(named = "TIMERWHEEL_TEST_POSTGRES_URL", matches = ".+")
class FleetTest {

    @Test
    @Timeout(value = 5, unit = TimeUnit.MINUTES)
    void noTimerIsLostEarlyOrRepeatedThroughKillsAndAnOutage(@TempDir Path logs) throws Exception {
        try (Fleet fleet = new Fleet(logs)) {
            fleet.endure(600, 2);
        }
    }
}

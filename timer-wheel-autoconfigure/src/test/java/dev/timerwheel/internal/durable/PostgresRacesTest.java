package dev.timerwheel.internal.durable;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfEnvironmentVariable;

@EnabledIfEnvironmentVariable(named = "TIMERWHEEL_TEST_POSTGRES_URL", matches = ".+")
class PostgresRacesTest extends RacesContract {

    @Override
    String url() {
        return System.getenv("TIMERWHEEL_TEST_POSTGRES_URL");
    }

    @Test
    void aTimedCallThatWaitsForATimersRowIsReleasedAndChangesNothing() {
        assertATimedCallThatWaitsForARowIsReleased();
    }
}

package dev.timerwheel.internal.durable;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfEnvironmentVariable;

@EnabledIfEnvironmentVariable(named = "TIMERWHEEL_TEST_MARIADB_URL", matches = ".+")
class MariaDbRacesTest extends RacesContract {

    /** With bulk statements, for which the driver reports no update counts. */
    @Override
    String url() {
        return System.getenv("TIMERWHEEL_TEST_MARIADB_URL") + "&useBulkStmts=true";
    }

    @Test
    void aTimedCallThatWaitsForATimersRowIsReleasedAndChangesNothing() {
        assertATimedCallThatWaitsForARowIsReleased();
    }
}

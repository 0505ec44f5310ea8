package dev.timerwheel.durable;

import org.junit.jupiter.api.condition.EnabledIfEnvironmentVariable;

@EnabledIfEnvironmentVariable(named = "TIMERWHEEL_TEST_MARIADB_URL", matches = ".+")
class MariaDbRacesTest extends RacesContract {

    @Override
    String url() {
        return System.getenv("TIMERWHEEL_TEST_MARIADB_URL");
    }
}

package dev.timerwheel.internal.durable;

import org.junit.jupiter.api.condition.EnabledIfEnvironmentVariable;

/** Through MySQL's driver; {@link MariaDbRacesTest} uses MariaDB's. */
@EnabledIfEnvironmentVariable(named = "TIMERWHEEL_TEST_MARIADB_URL", matches = ".+")
class MariaDbTimersTest extends TimersContract {

    @Override
    String url() {
        return System.getenv("TIMERWHEEL_TEST_MARIADB_URL").replace("jdbc:mariadb:", "jdbc:mysql:");
    }
}

package dev.timerwheel.internal.durable;

import java.util.List;
import org.junit.jupiter.api.condition.EnabledIfEnvironmentVariable;

@EnabledIfEnvironmentVariable(named = "TIMERWHEEL_TEST_POSTGRES_URL", matches = ".+")
class PostgresTimersTest extends TimersContract {

    @Override
    String url() {
        return System.getenv("TIMERWHEEL_TEST_POSTGRES_URL");
    }

    /** As Hibernate's users are told to set it. The other databases' tests leave it on. */
    @Override
    List<String> properties() {
        return List.of("spring.datasource.hikari.auto-commit=false");
    }
}

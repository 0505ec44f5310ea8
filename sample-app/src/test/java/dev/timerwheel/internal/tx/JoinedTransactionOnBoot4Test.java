package dev.timerwheel.internal.tx;

import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.condition.EnabledIfEnvironmentVariable;

/** The library reads Hibernate's session, of which Boot 4 has the next major version. */
class JoinedTransactionOnBoot4Test {

    @Nested
    class H2 extends JoinedJpaContract {
        H2() {
            super(Database.h2());
        }
    }

    @Nested
    @EnabledIfEnvironmentVariable(named = Database.POSTGRES, matches = ".+")
    class Postgres extends JoinedJpaContract {
        Postgres() {
            super(Database.postgres());
        }
    }
}

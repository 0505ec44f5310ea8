package dev.timerwheel.internal.tx;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.sql.Statement;
import java.util.List;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfEnvironmentVariable;
import org.springframework.dao.DataAccessException;

class JoinedTransactionTest {

    @Nested
    class H2WithJpa extends JoinedJpaContract {
        H2WithJpa() {
            super(Database.h2());
        }
    }

    @Nested
    @EnabledIfEnvironmentVariable(named = Database.POSTGRES, matches = ".+")
    class PostgresWithJdbc extends JoinedJdbcContract {
        PostgresWithJdbc() {
            super(Database.postgres(), Bank.Jdbc.class);
        }

        /** The server has one such memory context for each open savepoint. */
        private List<String> savepoints() {
            return jdbc.queryForList(
                    "select name from pg_backend_memory_contexts where name = 'CurTransactionContext'", String.class);
        }

        @Test
        void savepointIsTakenOnlyInsideSomebodyElsesTransactionAndIsGivenUpAgain() {
            bank.timedTransaction(() -> assertThat(savepoints()).isEmpty());
            inOrder(() -> {
                for (int call = 0; call < 3; call++) {
                    bank.timed(() -> assertThat(savepoints()).hasSize(1));
                }
                assertThat(savepoints()).isEmpty();
            });
        }

        /** Hibernate and MyBatis remember the lock, and would not ask for it again. */
        @Test
        void rowThatTheCallHasLockedStaysLockedWhenALaterReadIsCancelled() {
            insert(5);
            inOrder(() -> {
                seen.add(bank.timed(() -> {
                    jdbc.queryForList("select * from entries where id = 5 for update");
                    slowRead();
                }));
                assertThat(admin.queryForList("select id from entries for update skip locked"))
                        .isEmpty();
            });
            assertThat(seen).containsExactly("fallback", "after commit");
        }

        @Test
        void transactionBegunBySqlIsNotLeftToTheNextBorrower() {
            timeoutOf(() -> jdbc.execute((Statement statement) -> {
                statement.execute("begin");
                statement.execute("insert into entries (id) values (2)");
                overrun();
                return statement.execute("commit");
            }));
            bank.transaction(() -> insert(1));
            assertThat(stored()).containsExactly(1);
        }

        @Test
        void commitOfATransactionThatFailedUnderALimitThrows() {
            assertThatThrownBy(() -> bank.transaction(() -> {
                        insert(1);
                        bank.timed(() -> assertThatThrownBy(() -> insert(1)).isInstanceOf(DataAccessException.class));
                    }))
                    .hasStackTraceContaining("has rolled the transaction back");
            assertThat(stored()).isEmpty();
        }
    }

    @Nested
    @EnabledIfEnvironmentVariable(named = Database.POSTGRES, matches = ".+")
    class PostgresWithLazyConnections extends JoinedJdbcContract {
        PostgresWithLazyConnections() {
            super(Database.postgres(), Bank.LazyJdbc.class);
        }
    }

    @Nested
    @EnabledIfEnvironmentVariable(named = Database.POSTGRES, matches = ".+")
    class PostgresWithJpa extends JoinedJpaContract {
        PostgresWithJpa() {
            super(Database.postgres());
        }
    }

    @Nested
    @EnabledIfEnvironmentVariable(named = Database.MARIADB, matches = ".+")
    class MariaDbWithJdbc extends JoinedJdbcContract {
        MariaDbWithJdbc() {
            super(Database.mariaDb(), Bank.Jdbc.class);
        }
    }

    @Nested
    @EnabledIfEnvironmentVariable(named = Database.MARIADB, matches = ".+")
    class MariaDbWithJpa extends JoinedJpaContract {
        MariaDbWithJpa() {
            super(Database.mariaDb());
        }
    }
}

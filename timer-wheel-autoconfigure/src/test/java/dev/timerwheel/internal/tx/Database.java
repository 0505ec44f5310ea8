package dev.timerwheel.internal.tx;

/**
 * A database that the tests of transactions run on.
 *
 * @param slowRead a query that runs for minutes, and holds the word 'stuck'
 * @param running counts the statements with that word that other sessions are running
 */
record Database(String url, String slowRead, String running) {

    static final String POSTGRES = "TIMERWHEEL_TEST_POSTGRES_URL";
    static final String MARIADB = "TIMERWHEEL_TEST_MARIADB_URL";

    static Database postgres() {
        return new Database(
                System.getenv(POSTGRES),
                "select count(*) as stuck from pg_sleep(120)",
                "select count(*) from pg_stat_activity where wait_event_type in ('Timeout', 'Lock') and query like '%stuck%'");
    }

    static Database mariaDb() {
        return new Database(
                System.getenv(MARIADB),
                "select count(*) as stuck from seq_1_to_2 where sleep(120) = seq",
                "select count(*) from information_schema.processlist where info like '%stuck%' and id <> connection_id()");
    }

    static Database h2() {
        return new Database(
                "jdbc:h2:mem:joined;DB_CLOSE_DELAY=-1",
                "select count(*) as stuck from system_range(1, 100000000000) where mod(x, 2) = 2",
                "select count(*) from information_schema.sessions"
                        + " where lower(executing_statement) like '%stuck%' and session_id <> session_id()");
    }
}

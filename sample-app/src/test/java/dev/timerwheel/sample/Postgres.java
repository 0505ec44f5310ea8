package dev.timerwheel.sample;

import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.sql.Statement;

/** The PostgreSQL that runs beside the tests. Its URL holds a password. */
final class Postgres {

    static final String URL = "TIMERWHEEL_TEST_POSTGRES_URL";

    private Postgres() {}

    /** Returns the schema's URL. Other tests have tables of the sample's names on that server. */
    static String emptySchema(String name) throws SQLException {
        try (Connection connection = DriverManager.getConnection(System.getenv(URL));
                Statement statement = connection.createStatement()) {
            statement.execute("drop schema if exists " + name + " cascade; create schema " + name);
        }
        return System.getenv(URL) + "&currentSchema=" + name;
    }

    static String[] arguments(String url) {
        return new String[] {"--spring.profiles.active=postgres", "--sample.postgres-url=" + url};
    }

    static String password() {
        return System.getenv(URL).replaceFirst(".*[?&]password=([^&]+).*", "$1");
    }
}

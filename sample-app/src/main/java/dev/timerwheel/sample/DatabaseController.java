package dev.timerwheel.sample;

import java.sql.Connection;
import java.sql.SQLException;
import java.util.Properties;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.jdbc.autoconfigure.JdbcConnectionDetails;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;

/** Tells the home page, after a request has failed, whether the database was the cause. */
@RestController
class DatabaseController {

    private static final String PATIENCE_SECONDS = "3";

    // It passes the pool by, since a pool that cannot connect only waits, and does not say why.
    private final DriverManagerDataSource direct;

    DatabaseController(JdbcConnectionDetails database) {
        Properties limits = new Properties();
        limits.setProperty("connectTimeout", PATIENCE_SECONDS);
        limits.setProperty("socketTimeout", PATIENCE_SECONDS);
        direct = new DriverManagerDataSource(database.getJdbcUrl(), limits);
        direct.setUsername(database.getUsername());
        direct.setPassword(database.getPassword());
    }

    @GetMapping("/demo/database")
    Database check() {
        try (Connection connection = direct.getConnection()) {
            return new Database(connection.getMetaData().getDatabaseProductName(), null);
        } catch (SQLException e) {
            return new Database(null, String.valueOf(e.getMessage()));
        }
    }

    /** Has its product's name if it answers, and else the driver's account of the failure. */
    record Database(@Nullable String product, @Nullable String failure) {}
}

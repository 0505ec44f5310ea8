package dev.timerwheel.internal.client.jdbc;

import org.junit.jupiter.api.condition.EnabledIfEnvironmentVariable;

/** MySQL's driver, on a MariaDB server. */
@EnabledIfEnvironmentVariable(named = MySqlProtocolContract.SERVER, matches = ".+")
class ConnectorJClientTest extends MySqlProtocolContract {

    @Override
    String url() {
        return System.getenv(SERVER).replace("jdbc:mariadb:", "jdbc:mysql:");
    }

    @Override
    String[] moreProperties() {
        // Hibernate cannot work out the dialect of this pair.
        return new String[] {
            "spring.jpa.database-platform=org.hibernate.dialect.MariaDBDialect",
            "spring.jpa.properties.hibernate.boot.allow_jdbc_metadata_access=false"
        };
    }

    @Override
    int streamingFetchSize() {
        return Integer.MIN_VALUE;
    }
}

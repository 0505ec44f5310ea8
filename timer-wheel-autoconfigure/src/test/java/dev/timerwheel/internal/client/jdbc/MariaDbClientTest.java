package dev.timerwheel.internal.client.jdbc;

import org.junit.jupiter.api.condition.EnabledIfEnvironmentVariable;

@EnabledIfEnvironmentVariable(named = MySqlProtocolContract.SERVER, matches = ".+")
class MariaDbClientTest extends MySqlProtocolContract {

    @Override
    String url() {
        return System.getenv(SERVER);
    }

    @Override
    int streamingFetchSize() {
        return 2;
    }
}

package dev.timerwheel.internal.client.http;

import org.junit.jupiter.api.Tag;

@Tag("slow")
class JettyWebClientTest extends WebClientContract {

    @Override
    String connector() {
        return "jetty";
    }
}

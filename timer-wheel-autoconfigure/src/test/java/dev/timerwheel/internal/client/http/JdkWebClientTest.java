package dev.timerwheel.internal.client.http;

import org.junit.jupiter.api.Tag;

@Tag("slow")
class JdkWebClientTest extends WebClientContract {

    @Override
    String connector() {
        return "jdk";
    }
}

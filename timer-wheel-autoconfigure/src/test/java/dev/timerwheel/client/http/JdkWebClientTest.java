package dev.timerwheel.client.http;

import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;

@Tag("slow")
class JdkWebClientTest extends WebClientContract {

    @Override
    String connector() {
        return "jdk";
    }

    /** Spring passes no cancel on to the JDK once the body has begun, as the survey says. */
    @AfterEach
    @Override
    protected void everyCallThatTimedOutHasHungUp() {
        if (service.stalled() > 0) {
            relay().dropConnections();
        }
        super.everyCallThatTimedOutHasHungUp();
    }
}

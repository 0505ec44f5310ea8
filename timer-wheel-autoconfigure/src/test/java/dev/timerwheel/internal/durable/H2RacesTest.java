package dev.timerwheel.internal.durable;

import org.junit.jupiter.api.Tag;

@Tag("slow")
class H2RacesTest extends RacesContract {

    @Override
    String url() {
        return Instance.newH2() + ";LOCK_TIMEOUT=60000";
    }
}

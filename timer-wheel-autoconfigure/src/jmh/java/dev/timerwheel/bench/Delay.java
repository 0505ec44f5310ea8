package dev.timerwheel.bench;

import java.time.Duration;
import java.util.concurrent.TimeUnit;
import scala.concurrent.duration.FiniteDuration;

/** A delay in the form that each subject takes, so that none pays for a conversion. Kafka knows only milliseconds. */
record Delay(Duration duration, long millis, FiniteDuration finite) {

    static final Delay THIRTY_SECONDS = ofMillis(30_000);
    static final Delay ONE_HOUR = ofMillis(3_600_000);

    static Delay ofMillis(long millis) {
        return new Delay(Duration.ofMillis(millis), millis, new FiniteDuration(millis, TimeUnit.MILLISECONDS));
    }
}

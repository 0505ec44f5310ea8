package dev.timerwheel.docs;

import dev.timerwheel.Precision;
import dev.timerwheel.TimerHandle;
import dev.timerwheel.TimerTemplate;
import dev.timerwheel.TimerWheel;
import java.time.Duration;

/** The example of docs/migration.md that needs no Spring. */
final class MigrationExamples {

    private MigrationExamples() {}

    static void fromNetty(Runnable closeConnection) {
        TimerWheel wheel = TimerWheel.builder().build();
        TimerTemplate timers = new TimerTemplate(wheel).withPrecision(Precision.COARSE);

        TimerHandle idle = timers.schedule(Duration.ofSeconds(30), closeConnection);
        idle.reset(Duration.ofSeconds(30)); // on each read: no allocation, no lock
        idle.cancel();

        wheel.close();
    }
}

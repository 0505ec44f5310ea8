package dev.timerwheel.docs;

import dev.timerwheel.Precision;
import dev.timerwheel.TimerHandle;
import dev.timerwheel.TimerTemplate;
import dev.timerwheel.TimerWheel;
import dev.timerwheel.WheelTimeout;
import dev.timerwheel.WheelTimeoutException;
import java.time.Duration;

/** The examples of docs/migration.md. */
final class MigrationExamples {

    private MigrationExamples() {}

    interface Warehouse {
        int count(String item);
    }

    static class Stock {

        private final Warehouse warehouse;

        Stock(Warehouse warehouse) {
            this.warehouse = warehouse;
        }

        @WheelTimeout(value = "2s", name = "warehouse", fallback = "unknown")
        public int inStock(String item) {
            return warehouse.count(item);
        }

        int unknown(String item, WheelTimeoutException e) {
            return -1;
        }
    }

    static void fromNetty(Runnable closeConnection) {
        TimerWheel wheel = TimerWheel.builder().build();
        TimerTemplate timers = new TimerTemplate(wheel).withPrecision(Precision.COARSE);

        TimerHandle idle = timers.schedule(Duration.ofSeconds(30), closeConnection);
        idle.reset(Duration.ofSeconds(30)); // on each read: no allocation, no lock
        idle.cancel();

        wheel.close();
    }
}

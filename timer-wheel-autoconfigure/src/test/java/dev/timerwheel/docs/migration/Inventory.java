package dev.timerwheel.docs.migration;

import dev.timerwheel.WheelTimeout;
import dev.timerwheel.WheelTimeoutException;
import org.springframework.stereotype.Service;

@Service
class Inventory {

    private final Warehouse warehouse;

    Inventory(Warehouse warehouse) {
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

package dev.timerwheel.sample;

import java.util.concurrent.Semaphore;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.RestController;

/** The brokerage's bottleneck. It has no code for overload: its route in application.properties is all that it needs. */
@RestController
class ValuationController {

    private static final int ANALYSTS = 5;
    private static final int WORK_MILLIS = 100;

    static final int ROOM_PER_SECOND = ANALYSTS * 1000 / WORK_MILLIS;

    private final Semaphore analysts = new Semaphore(ANALYSTS, true);

    @GetMapping("/valuations/{symbol}")
    Quote value(@PathVariable String symbol) throws InterruptedException {
        String share = Inputs.symbol(symbol);
        analysts.acquire();
        try {
            Thread.sleep(WORK_MILLIS);
            return new Quote(share, ClosingPrices.of(share), false);
        } finally {
            analysts.release();
        }
    }
}

package dev.timerwheel.sample;

import dev.timerwheel.Precision;
import dev.timerwheel.TimerTemplate;
import dev.timerwheel.TimerWheel;
import java.time.Duration;
import java.time.Instant;
import java.util.concurrent.RejectedExecutionException;
import org.springframework.http.HttpStatus;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.ResponseStatus;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.server.ResponseStatusException;

/** What the home page's buttons for the wheel do. */
@RestController
@RequestMapping("/demo")
class DemoController {

    private static final int MOST_TIMERS = 100_000;
    private static final int LONGEST_DELAY_MILLIS = 600_000;

    private final TimerWheel wheel;
    private final TimerTemplate timers;

    DemoController(TimerWheel wheel, TimerTemplate timers) {
        this.wheel = wheel;
        this.timers = timers;
    }

    /** Arms timers that do nothing, spread evenly up to {@code delayMillis}. */
    @PostMapping("/timers")
    Armed arm(
            @RequestParam(defaultValue = "1") int count,
            @RequestParam(defaultValue = "5000") int delayMillis,
            @RequestParam(defaultValue = "PRECISE") Precision precision) {
        Inputs.within("count", count, 1, MOST_TIMERS);
        Inputs.within("delayMillis", delayMillis, 0, LONGEST_DELAY_MILLIS);
        TimerTemplate template = timers.withPrecision(precision);
        long startNanos = System.nanoTime();
        for (int armed = 0; armed < count; armed++) {
            try {
                template.schedule(Duration.ofMillis(delayMillis * (armed + 1L) / count), () -> {});
            } catch (RejectedExecutionException e) {
                throw new ResponseStatusException(
                        HttpStatus.TOO_MANY_REQUESTS, "Armed " + armed + " of " + count + ". " + e.getMessage(), e);
            }
        }
        return new Armed(count, Duration.ofNanos(System.nanoTime() - startNanos).toMillis());
    }

    /** Reads the lowres clock, which fills a context's cache. */
    @GetMapping("/clock")
    Reading clock() {
        return new Reading(timers.lowresClock().instant());
    }

    @PostMapping("/restart")
    @ResponseStatus(HttpStatus.NO_CONTENT)
    void restart() {
        wheel.stop();
        wheel.start();
    }

    record Armed(int count, long tookMillis) {}

    record Reading(Instant time) {}
}

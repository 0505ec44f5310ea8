package dev.timerwheel.docs;

import dev.timerwheel.TimerHandle;
import dev.timerwheel.TimerTemplate;
import java.time.Duration;
import org.springframework.stereotype.Service;

@Service
class Reminders {

    private final TimerTemplate timers;

    Reminders(TimerTemplate timers) {
        this.timers = timers;
    }

    /** The caller can cancel the reminder, or put it off, with the handle. */
    TimerHandle remind(String user) {
        return timers.schedule(Duration.ofMinutes(5), () -> System.out.println("Still there, " + user + "?"));
    }
}

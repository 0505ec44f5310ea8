package dev.timerwheel.internal.scheduling;

import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import org.jspecify.annotations.Nullable;
import org.springframework.scheduling.Trigger;
import org.springframework.scheduling.support.SimpleTriggerContext;

/** The instants that a {@link Trigger} names, on the wall clock. */
final class TriggerSchedule implements JobSchedule {

    private final Trigger trigger;
    private final Clock clock;
    private final SimpleTriggerContext history;

    private volatile Instant due; // written by the run that has just ended
    private @Nullable Instant begun; // used by the current run only

    private TriggerSchedule(Trigger trigger, SimpleTriggerContext history, Instant first) {
        this.trigger = trigger;
        this.clock = history.getClock();
        this.history = history;
        this.due = first;
    }

    /** Returns null if the trigger never fires. */
    static @Nullable TriggerSchedule of(Trigger trigger, Clock clock) {
        SimpleTriggerContext history = new SimpleTriggerContext(clock);
        Instant first = trigger.nextExecution(history);
        return first == null ? null : new TriggerSchedule(trigger, history, first);
    }

    static TriggerSchedule once(Instant time, Clock clock) {
        return new TriggerSchedule(context -> null, new SimpleTriggerContext(clock), time);
    }

    @Override
    public Duration untilDue() {
        return Duration.between(clock.instant(), due);
    }

    @Override
    public void begin() {
        begun = clock.instant();
    }

    @Override
    public boolean advance() {
        // A cron trigger goes on from the later of the first and the last, so a clock set back repeats no instant.
        history.update(due, begun, clock.instant());
        Instant next = trigger.nextExecution(history);
        if (next != null) {
            due = next;
        }
        return next != null;
    }
}

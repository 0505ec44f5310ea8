package dev.timerwheel.internal.call;

import dev.timerwheel.internal.loop.Lane;
import dev.timerwheel.internal.loop.Timer;
import dev.timerwheel.internal.loop.Waiter;
import java.util.concurrent.RejectedExecutionException;

/** The timer that expires a call, and may ring once more to have its thread interrupted. Thread-safe. */
final class Alarm extends Timer implements Waiter {

    private final Call call;

    Alarm(Lane lane, Call call) {
        super(lane);
        this.call = call;
    }

    /**
     * On a closed wheel work still runs, without an alarm. But a wait for work that is under way is refused.
     *
     * @throws RejectedExecutionException if the wheel is full
     */
    void start(long nowNanos) {
        if (call.site.ringsOnOurPool()) {
            armIfOpen(nowNanos, call.alarmNanos() - nowNanos);
        } else {
            arm(nowNanos, call.alarmNanos() - nowNanos);
        }
    }

    /** Starts it for a call that is under way already, and so can no longer be refused. */
    void startLate() {
        mark(EXPIRED);
        long nowNanos = nowNanos();
        if (rearm(nowNanos, call.alarmNanos() - nowNanos)) {
            call.alarm = this;
            // A call that has ended meanwhile may not have seen it.
            if (call.is(CallState.RELEASED)) {
                stop();
            }
        }
    }

    /** Has it ring again, unless it has been stopped. */
    void ringAgain(long nowNanos, long atNanos) {
        rearm(nowNanos, atNanos - nowNanos);
    }

    /** Takes it out of the wheel as one that has fired, for a call that is expired by other means. */
    void markRung() {
        claim();
    }

    boolean hasRung() {
        return hasFired();
    }

    /** Stops it for good, and returns whether it had rung. */
    boolean stop() {
        return !disarm() && hasFired();
    }

    @Override
    public void run() {
        call.alarm = this;
        call.expire();
        // It was set for a limit that has been lifted, and the call has a later one.
        if (!call.is(CallState.LATE | CallState.RELEASED) && call.alarmNanos() != Call.NEVER) {
            ringAgain(call.nowNanos(), call.alarmNanos());
        }
        call.expiry().alarmRang();
    }

    @Override
    public void fail(Throwable cause) {
        if (hasFired() && call.site.ringsOnOurPool()) {
            // Our own pool has no thread to give. The limit must hold all the same.
            run();
        } else {
            call.expiry().dropped(cause);
        }
    }
}

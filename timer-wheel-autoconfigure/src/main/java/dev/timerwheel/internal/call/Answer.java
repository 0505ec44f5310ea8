package dev.timerwheel.internal.call;

import org.jspecify.annotations.Nullable;

/** Finishes a call that has failed, and tells a {@link Call.Caller} that waits apart from the work. Thread-safe. */
record Answer(Call call, Call.Caller caller) implements Expiry.Listener {

    @Override
    public void expired() {
        if (!CallState.has(call.workStep(CallState.FINISHED), CallState.FINISHED)) {
            sendTimeout(null);
        }
    }

    @Override
    public void dropped(Throwable cause) {
        boolean waits = call.isEnforced() && !call.is(CallState.WORK_WON);
        if (waits && !CallState.has(call.workStep(CallState.FINISHED | CallState.RELEASED), CallState.FINISHED)) {
            call.letGo(false);
            send(cause, () -> call.site.countInTime(call, Stages.outcomeOf(cause), null));
        }
    }

    /** For whoever has finished the call after its deadline has won. */
    void sendTimeout(@Nullable Throwable cause) {
        if (caller.workGoesOn()) {
            call.noteEffect();
        }
        send(call.lose(cause), call::countLoss);
    }

    /** Counting runs observation handlers and the log, so it too is left to a thread that may block. */
    private void send(Throwable failure, Runnable count) {
        call.site.stop(caller::stopWork);
        call.site.answer(failure, () -> {
            count.run();
            caller.fail(failure);
        });
    }
}

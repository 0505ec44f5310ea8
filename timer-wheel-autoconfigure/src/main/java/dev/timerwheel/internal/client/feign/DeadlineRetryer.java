package dev.timerwheel.internal.client.feign;

import dev.timerwheel.Deadline;
import feign.RetryableException;
import feign.Retryer;

/** Ends the application's back-off at the deadline. */
final class DeadlineRetryer implements Retryer {

    private final Retryer retryer;

    DeadlineRetryer(Retryer retryer) {
        this.retryer = retryer;
    }

    @Override
    public void continueOrPropagate(RetryableException failure) {
        Deadline deadline = Deadline.current().orElse(null);
        if (deadline == null) {
            retryer.continueOrPropagate(failure);
            return;
        }
        deadline.check(failure);
        Deadline.Registration wait = Deadline.blockedOn(Attempt.WAIT);
        Wakeup wakeup = new Wakeup(deadline);
        try (wait;
                wakeup) {
            retryer.continueOrPropagate(failure);
        } catch (RetryableException givenUp) {
            deadline.check(givenUp);
            throw givenUp;
        }
    }

    @Override
    public Retryer clone() {
        return new DeadlineRetryer(retryer.clone());
    }
}

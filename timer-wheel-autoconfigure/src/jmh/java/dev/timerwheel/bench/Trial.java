package dev.timerwheel.bench;

import java.util.Locale;

/** What to measure. Each turn at it gets a JVM of its own. */
record Trial(Workload workload, Subject subject, int size) {

    int turns() {
        return workload.turns(subject);
    }

    @Override
    public String toString() {
        return String.format(Locale.ROOT, "%s, %s, %,d", workload.id(), subject.id(), size);
    }
}

package dev.timerwheel.bench;

import java.util.Locale;

/** One measurement, which gets a JVM of its own. */
record Trial(Workload workload, Subject subject, int size) {

    @Override
    public String toString() {
        return String.format(Locale.ROOT, "%s, %s, %,d", workload.id(), subject.id(), size);
    }
}

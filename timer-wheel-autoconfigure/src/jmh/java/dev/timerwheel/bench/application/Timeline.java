package dev.timerwheel.bench.application;

import java.util.List;
import java.util.stream.DoubleStream;
import java.util.stream.Stream;

/**
 * What became of the healthy requests of one run.
 *
 * @param mostBehindMillis the longest that a request was sent after it was due
 */
record Timeline(Shop.Subject subject, Phases phases, List<Request> requests, double mostBehindMillis) {

    /** In seconds. */
    static final double STEP = 0.25;

    private static final double RECOVERED_PERCENT = 99;

    boolean isOurs() {
        return subject == Shop.Subject.WHEEL;
    }

    /** Of the requests that were due between these seconds. */
    double percentInTime(double from, double until) {
        return between(from, until)
                .mapToDouble(request -> request.millis() <= Shop.LIMIT_MILLIS ? 100 : 0)
                .average()
                .orElseThrow();
    }

    double percentInTimeBeforeFault() {
        return percentInTime(0, phases.faultStart());
    }

    double percentInTimeDuringFault() {
        return percentInTime(phases.faultStart(), phases.faultEnd());
    }

    Readings millisDuringFault() {
        return new Readings(between(phases.faultStart(), phases.faultEnd()).mapToDouble(Request::millis));
    }

    /** From the fault's end until the first whole second that is healthy again. Infinite if the run has none. */
    double secondsToRecover() {
        return DoubleStream.iterate(phases.faultEnd(), from -> from + 1 <= phases.end(), from -> from + STEP)
                .filter(from -> percentInTime(from, from + 1) >= RECOVERED_PERCENT)
                .map(from -> from - phases.faultEnd())
                .findFirst()
                .orElse(Double.POSITIVE_INFINITY);
    }

    private Stream<Request> between(double from, double until) {
        return requests.stream().filter(request -> request.dueSeconds() >= from && request.dueSeconds() < until);
    }

    /** @param millis from when it was due to be sent until its answer, or infinite if it failed */
    record Request(double dueSeconds, double millis) {}
}

package dev.timerwheel.bench.application;

import java.util.List;
import java.util.function.ToDoubleFunction;
import java.util.stream.DoubleStream;

/** Readings of one quantity. */
final class Readings {

    private final double[] sorted;

    Readings(DoubleStream readings) {
        sorted = readings.sorted().toArray();
    }

    static <T> Readings of(List<T> rounds, ToDoubleFunction<T> reading) {
        return new Readings(rounds.stream().mapToDouble(reading));
    }

    /** Returns the least reading that this share of the readings does not exceed. */
    double quantile(double share) {
        return sorted[Math.max(0, (int) Math.ceil(share * sorted.length) - 1)];
    }

    double median() {
        return quantile(0.5);
    }

    /** Returns half the width of the median's 95% confidence interval, from the ranks that bound it. */
    double medianError() {
        double reach = Math.min(0.5, 0.98 / Math.sqrt(sorted.length));
        return (quantile(0.5 + reach) - quantile(0.5 - reach)) / 2;
    }
}

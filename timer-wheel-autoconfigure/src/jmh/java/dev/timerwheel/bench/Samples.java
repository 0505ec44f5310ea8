package dev.timerwheel.bench;

import java.util.Arrays;
import java.util.List;
import java.util.function.ToDoubleFunction;
import java.util.stream.DoubleStream;

/** Sorted readings. */
final class Samples {

    private final double[] sorted;

    Samples(DoubleStream readings) {
        sorted = readings.toArray();
        Arrays.sort(sorted);
    }

    static <T> double median(List<T> rounds, ToDoubleFunction<T> reading) {
        return new Samples(rounds.stream().mapToDouble(reading)).quantile(0.5);
    }

    /** Returns the least reading that this share of the readings does not exceed. */
    double quantile(double share) {
        return sorted[(int) Math.ceil(share * sorted.length) - 1];
    }

    double least() {
        return sorted[0];
    }

    double percentNegative() {
        return 100.0 * Arrays.stream(sorted).filter(reading -> reading < 0).count() / sorted.length;
    }
}

package dev.timerwheel.bench;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** The figures of a run. One that was not measured reads as NaN, and so does whatever is computed from it. */
final class Results {

    private final Map<Trial, Map<Metric, Double>> figures = new LinkedHashMap<>();
    private final List<Trial> failures = new ArrayList<>();

    void add(Trial trial, Map<Metric, Double> measured) {
        figures.put(trial, measured);
    }

    void addFailure(Trial trial) {
        failures.add(trial);
    }

    List<Trial> failures() {
        return failures;
    }

    List<Trial> trials(Workload workload) {
        return figures.keySet().stream()
                .filter(trial -> trial.workload() == workload)
                .toList();
    }

    double of(Trial trial, Metric metric) {
        return figures.get(trial).getOrDefault(metric, Double.NaN);
    }

    /** For a workload of one size. */
    double of(Workload workload, Subject subject, Metric metric) {
        return trials(workload).stream()
                .filter(trial -> trial.subject() == subject)
                .mapToDouble(trial -> of(trial, metric))
                .findFirst()
                .orElse(Double.NaN);
    }

    Optional<Trial> bestPeer(Workload workload, Metric metric) {
        return trials(workload).stream()
                .filter(trial -> Subject.peers().contains(trial.subject()))
                .min(Comparator.comparingDouble(trial -> of(trial, metric)));
    }
}

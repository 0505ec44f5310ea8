package dev.timerwheel.bench;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** The figures of a run. One that was not measured reads as NaN, and so does whatever is computed from it. */
final class Results {

    private final Map<Trial, List<Map<Metric, Double>>> figures = new LinkedHashMap<>();
    private final List<Trial> failures = new ArrayList<>();

    void add(Trial trial, Map<Metric, Double> measured) {
        figures.computeIfAbsent(trial, first -> new ArrayList<>()).add(measured);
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

    /** Returns the median of the trial's turns, or the worst where a median would hide a fault. */
    double of(Trial trial, Metric metric) {
        return turns(trial, metric).quantile(metric == Metric.EARLY || metric == Metric.COLLECTIONS ? 1 : 0.5);
    }

    Samples turns(Trial trial, Metric metric) {
        return new Samples(figures.get(trial).stream().mapToDouble(turn -> turn.getOrDefault(metric, Double.NaN)));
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

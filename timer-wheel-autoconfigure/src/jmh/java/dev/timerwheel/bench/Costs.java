package dev.timerwheel.bench;

import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.openjdk.jmh.profile.GCProfiler;
import org.openjdk.jmh.results.IterationResult;
import org.openjdk.jmh.runner.Runner;
import org.openjdk.jmh.runner.RunnerException;
import org.openjdk.jmh.runner.format.OutputFormatFactory;
import org.openjdk.jmh.runner.options.ChainedOptionsBuilder;
import org.openjdk.jmh.runner.options.OptionsBuilder;
import org.openjdk.jmh.runner.options.TimeValue;
import org.openjdk.jmh.runner.options.VerboseMode;

/** Runs a trial through JMH and takes the medians of its iterations. */
final class Costs {

    private Costs() {}

    static Map<Metric, Double> measure(Class<? extends CostBenchmark> benchmark, Trial trial, Settings settings)
            throws RunnerException {
        ChainedOptionsBuilder options = new OptionsBuilder()
                .parent(settings.jmh())
                .include(Pattern.quote(benchmark.getName() + "."))
                .param("subject", trial.subject().name())
                .param("pending", Integer.toString(trial.size()))
                .jvmArgs(settings.flags().toArray(String[]::new))
                .addProfiler(ProcessCpuProfiler.class)
                .addProfiler(GCProfiler.class)
                .shouldFailOnError(true);
        if (trial.workload() == Workload.CHURN2) {
            options.threads(2);
        }
        if (trial.workload() == Workload.VIRTUAL) {
            options.operationsPerInvocation(trial.size() * VirtualThreadsBenchmark.CALLS_A_THREAD);
        }
        if (settings.smoke()) {
            TimeValue time = TimeValue.milliseconds(50);
            options.warmupIterations(1)
                    .warmupTime(time)
                    .measurementIterations(1)
                    .measurementTime(time);
        }
        // Whoever passes JMH options wants its output: that is where profilers report.
        VerboseMode verbosity = settings.jmhArguments().isEmpty()
                ? VerboseMode.SILENT
                : settings.jmh().verbosity().orElse(VerboseMode.NORMAL);
        List<IterationResult> iterations = new Runner(
                        options.build(), OutputFormatFactory.createFormatInstance(System.err, verbosity))
                .runSingle().getBenchmarkResults().stream()
                        .flatMap(fork -> fork.getIterationResults().stream())
                        .toList();
        return Map.of(
                Metric.CPU, median(iterations, ProcessCpuProfiler.LABEL),
                Metric.WALL,
                        1e9
                                / Samples.median(
                                        iterations,
                                        each -> each.getPrimaryResult().getScore()),
                Metric.ALLOCATED, median(iterations, "gc.alloc.rate.norm"));
    }

    private static double median(List<IterationResult> iterations, String label) {
        return Samples.median(
                iterations, each -> each.getSecondaryResults().get(label).getScore());
    }
}

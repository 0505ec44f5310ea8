package dev.timerwheel.bench;

import dev.timerwheel.bench.application.Scenario;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import joptsimple.OptionException;
import org.openjdk.jmh.runner.options.CommandLineOptionException;

/**
 * Runs the benchmarks. The report goes to standard output and all else to standard error. The exit status tells of a
 * failed measurement, not of a missed target.
 */
public final class Suite {

    private static final String USAGE =
            "Options: [--workloads a,b] [--subjects a,b] [--jvm=FLAG]... [--chart FILE] [--smoke] [-- JMH options]";

    /** Room for all that a round allocates: a collection would copy the round's timers, and decide its lateness. */
    private static final String LARGE_YOUNG_GENERATION = "-Xmn2g";

    /** Otherwise a full collection may leave dead objects in place, and count them as used. */
    private static final String EXACT_COLLECTION = "-XX:MarkSweepDeadRatio=0";

    /** Saves time where no time is measured. */
    private static final String NO_PRE_TOUCH = "-XX:-AlwaysPreTouch";

    private Suite() {}

    public static void main(String[] arguments) {
        Settings settings;
        try {
            settings = Settings.parse(arguments);
        } catch (IllegalArgumentException | OptionException | CommandLineOptionException e) {
            System.err.println(e.getMessage());
            System.err.println(USAGE);
            System.exit(2);
            return;
        }
        System.exit(run(settings) ? 0 : 1);
    }

    private static boolean run(Settings settings) {
        long startNanos = System.nanoTime();
        Results results = new Results();
        int number = 0;
        List<Trial> schedule = settings.schedule();
        int steps = schedule.size() + settings.scenarios().size();
        for (Trial trial : schedule) {
            System.err.printf(
                    Locale.ROOT,
                    "[%d/%d, %d s] %s%n",
                    ++number,
                    steps,
                    since(startNanos).toSeconds(),
                    trial);
            try {
                results.add(trial, measure(trial, settings));
            } catch (Exception e) {
                e.printStackTrace(System.err);
                results.addFailure(trial);
            }
        }
        boolean succeeded = results.failures().isEmpty();
        StringBuilder scenarios = new StringBuilder();
        for (Scenario scenario : settings.scenarios()) {
            System.err.printf(
                    Locale.ROOT,
                    "[%d/%d, %d s] %s%n",
                    ++number,
                    steps,
                    since(startNanos).toSeconds(),
                    scenario.id());
            scenarios.append("\n**" + scenario.id() + "**: " + scenario.description() + "\n");
            try {
                scenarios.append(
                        scenario.measure(settings.flags(scenario.flags()), settings.smoke(), settings.chart()));
            } catch (Exception e) {
                e.printStackTrace(System.err);
                scenarios.append("\n**Failed.**\n");
                succeeded = false;
            }
        }
        System.out.print(new Report(results).markdown(settings, since(startNanos)));
        System.out.print(scenarios);
        if (!settings.leftOut().isEmpty()) {
            System.out.printf(
                    "%n**Left out for want of PostgreSQL:** %s. %s%n",
                    String.join(
                            ", ", settings.leftOut().stream().map(Scenario::id).toList()),
                    Scenario.DATABASE_ADVICE);
        }
        return succeeded;
    }

    private static Map<Metric, Double> measure(Trial trial, Settings settings) throws Exception {
        return switch (trial.workload()) {
            case CHURN, CHURN2, GROWTH_CHURN -> Costs.measure(ChurnBenchmark.class, trial, settings);
            case RESET, GROWTH_RESET -> Costs.measure(ResetBenchmark.class, trial, settings);
            case GUARD -> Costs.measure(GuardBenchmark.class, trial, settings);
            case PROXY -> Costs.measure(ProxyBenchmark.class, trial, settings);
            case VIRTUAL -> Costs.measure(VirtualThreadsBenchmark.class, trial, settings);
            case VIRTUAL_PAIRED -> Harness.measure(trial, settings);
            case MEMORY, GROWTH_MEMORY -> Harness.measure(trial, settings, EXACT_COLLECTION, NO_PRE_TOUCH);
            case LATENESS, STORM, CASCADE -> Harness.measure(trial, settings, LARGE_YOUNG_GENERATION);
            case IDLE, WAKEUPS -> Harness.measure(trial, settings, NO_PRE_TOUCH);
        };
    }

    private static Duration since(long startNanos) {
        return Duration.ofNanos(System.nanoTime() - startNanos);
    }
}

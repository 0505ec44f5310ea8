package dev.timerwheel.bench;

import java.io.BufferedReader;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;

/** Runs a trial that is no cost an operation in a new JVM, which prints its figures for this one to read. */
final class Harness {

    private static final String FIGURE = "figure ";

    private Harness() {}

    static Map<Metric, Double> measure(Trial trial, Settings settings, String... flags)
            throws IOException, InterruptedException {
        List<String> command = new ArrayList<>();
        command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
        command.addAll(settings.flags(flags));
        command.addAll(List.of("-cp", System.getProperty("java.class.path"), Harness.class.getName()));
        command.addAll(List.of(
                trial.workload().name(),
                trial.subject().name(),
                Integer.toString(trial.size()),
                Boolean.toString(settings.smoke())));
        Process process = new ProcessBuilder(command)
                .redirectError(ProcessBuilder.Redirect.INHERIT)
                .start();
        Map<Metric, Double> figures = new EnumMap<>(Metric.class);
        try (BufferedReader output = process.inputReader()) {
            output.lines().forEach(line -> {
                if (line.startsWith(FIGURE)) {
                    String[] words = line.split(" ", -1);
                    figures.put(Metric.valueOf(words[1]), Double.valueOf(words[2]));
                } else {
                    System.err.println(line);
                }
            });
        }
        if (process.waitFor() != 0) {
            throw new IllegalStateException("The JVM exited with status " + process.exitValue());
        }
        return figures;
    }

    /** Exits explicitly, because Kafka's threads would keep the JVM alive. */
    public static void main(String[] arguments) {
        try {
            Trial trial = new Trial(
                    Workload.valueOf(arguments[0]), Subject.valueOf(arguments[1]), Integer.parseInt(arguments[2]));
            measureHere(trial, Boolean.parseBoolean(arguments[3]))
                    .forEach((metric, value) -> System.out.println(FIGURE + metric + " " + value));
            System.exit(0);
        } catch (Throwable e) {
            e.printStackTrace(System.err);
            System.exit(1);
        }
    }

    private static Map<Metric, Double> measureHere(Trial trial, boolean smoke) throws Exception {
        return switch (trial.workload()) {
            case MEMORY, GROWTH_MEMORY -> Footprint.measure(trial.subject(), trial.size());
            case LATENESS, STORM -> Firing.measure(trial.subject(), trial.size());
            case VIRTUAL_PAIRED -> VirtualThreadsInPairs.measure(trial.subject(), trial.size());
            case IDLE -> WakeUps.whileIdle(trial.subject(), trial.size());
            case WAKEUPS -> WakeUps.whileFiring(trial.subject(), trial.size());
            case CASCADE -> Cascade.measure(trial.subject(), trial.size(), smoke ? Cascade.SHORTENED : Cascade.FULL);
            default -> throw new IllegalArgumentException(trial.workload().id() + " runs through JMH");
        };
    }
}

package dev.timerwheel.bench;

import dev.timerwheel.bench.application.Scenario;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Stream;
import joptsimple.OptionParser;
import joptsimple.OptionSet;
import joptsimple.OptionSpec;
import org.openjdk.jmh.runner.options.CommandLineOptionException;
import org.openjdk.jmh.runner.options.CommandLineOptions;
import org.openjdk.jmh.runner.options.Options;

/**
 * What the command line asks for.
 *
 * @param leftOut the scenarios that would have run if there were a database
 */
record Settings(
        List<Trial> trials,
        List<Scenario> scenarios,
        List<Scenario> leftOut,
        Path chart,
        boolean smoke,
        List<String> jvmFlags,
        Options jmh,
        List<String> jmhArguments) {

    private static final int SMOKE_DIVISOR = 100;

    // From the module's directory, where Maven runs the suite.
    private static final String PUBLISHED_CHART = "../docs/goodput.svg";
    private static final String SMOKE_CHART = "target/goodput.svg";

    /** Throws {@link IllegalArgumentException} with a message for the user if the arguments are wrong. */
    static Settings parse(String... arguments) throws CommandLineOptionException {
        OptionParser parser = new OptionParser();
        OptionSpec<String> workloads =
                parser.accepts("workloads").withRequiredArg().withValuesSeparatedBy(',');
        OptionSpec<String> subjects =
                parser.accepts("subjects").withRequiredArg().withValuesSeparatedBy(',');
        OptionSpec<String> jvm = parser.accepts("jvm").withRequiredArg();
        OptionSpec<String> chart = parser.accepts("chart").withRequiredArg();
        OptionSpec<Void> smoke = parser.accepts("smoke");
        OptionSpec<String> rest = parser.nonOptions();
        OptionSet options = parser.parse(arguments);

        List<String> jmhArguments = options.valuesOf(rest);
        CommandLineOptions jmh = new CommandLineOptions(jmhArguments.toArray(String[]::new));
        if (!jmh.getIncludes().isEmpty()) {
            throw new IllegalArgumentException("Unexpected " + jmh.getIncludes() + ": choose with --workloads");
        }
        List<Enum<?>> all = Stream.<Enum<?>>concat(Stream.of(Workload.values()), Stream.of(Scenario.values()))
                .toList();
        List<Enum<?>> named = choose("workload", all, Settings::id, options.valuesOf(workloads));
        List<Enum<?>> wanted = named.isEmpty() ? all : named;
        only(Scenario.class, named).forEach(scenario -> requireRunnable(scenario, options.has(subjects)));
        List<Scenario> asked = options.has(subjects) ? List.of() : only(Scenario.class, wanted);
        List<Scenario> scenarios = asked.stream().filter(Scenario::canRun).toList();
        List<Scenario> leftOut =
                asked.stream().filter(scenario -> !scenario.canRun()).toList();
        List<Trial> trials = trials(
                only(Workload.class, wanted),
                choose("subject", List.of(Subject.values()), Subject::id, options.valuesOf(subjects)),
                options.has(smoke) ? SMOKE_DIVISOR : 1);
        if (trials.isEmpty() && scenarios.isEmpty()) {
            throw new IllegalArgumentException("None of these workloads runs on these subjects on this JVM");
        }
        String usualChart = options.has(smoke) ? SMOKE_CHART : PUBLISHED_CHART;
        Path chartFile = Path.of(options.has(chart) ? options.valueOf(chart) : usualChart)
                .toAbsolutePath()
                .normalize();
        if ((scenarios.contains(Scenario.GOODPUT) || scenarios.contains(Scenario.OVERLOAD))
                && (Files.isDirectory(chartFile) || !Files.isDirectory(chartFile.getParent()))) {
            throw new IllegalArgumentException(
                    "The chart cannot be written to " + chartFile + ": give --chart a file in a directory that exists");
        }
        return new Settings(
                trials, scenarios, leftOut, chartFile, options.has(smoke), options.valuesOf(jvm), jmh, jmhArguments);
    }

    /** Returns the trials in the order to run them, each as often as it has turns. */
    List<Trial> schedule() {
        List<Trial> schedule = new ArrayList<>();
        int turns = smoke ? 1 : trials.stream().mapToInt(Trial::turns).max().orElse(0);
        for (int turn = 0; turn < turns; turn++) {
            for (Trial trial : trials) {
                if (turn < trial.turns()) {
                    schedule.add(trial);
                }
            }
        }
        return schedule;
    }

    /** Returns the flags of every measured JVM, then those given, then the user's, which so have the last word. */
    List<String> flags(String... particular) {
        List<String> flags = new ArrayList<>(List.of("-Xms3g", "-Xmx3g", "-XX:+UseG1GC"));
        if (!smoke) {
            // Or a subject that allocates would pay for the first use of each page while it is measured.
            flags.add("-XX:+AlwaysPreTouch");
        }
        if (System.getProperty("os.name").equals("Linux")) {
            // Touching the heap in small pages takes seconds for each JVM, which would double the length of a run.
            flags.add("-XX:+UseTransparentHugePages");
        }
        if (Runtime.version().feature() >= 23) {
            // Or Netty falls back to slower queues.
            flags.add("--sun-misc-unsafe-memory-access=allow");
        }
        flags.addAll(List.of(particular));
        flags.addAll(jvmFlags);
        return flags;
    }

    private static List<Trial> trials(List<Workload> workloads, List<Subject> subjects, int divisor) {
        List<Trial> trials = new ArrayList<>();
        for (Workload workload : workloads) {
            Collection<Subject> wanted = subjects.isEmpty() ? workload.usualSubjects() : subjects;
            for (Subject subject : wanted) {
                if (workload.runsOnThisJvm()
                        && subject.runsOnThisJvm()
                        && workload.possibleSubjects().contains(subject)) {
                    workload.sizes()
                            .forEach(size -> trials.add(new Trial(workload, subject, Math.max(1, size / divisor))));
                }
            }
        }
        return trials;
    }

    private static void requireRunnable(Scenario scenario, boolean subjectsChosen) {
        if (subjectsChosen) {
            throw new IllegalArgumentException(
                    "The workload '" + scenario.id() + "' always compares all its subjects: leave out --subjects");
        }
        if (!scenario.canRun()) {
            throw new IllegalArgumentException(
                    "The workload '" + scenario.id() + "' needs PostgreSQL. " + Scenario.DATABASE_ADVICE);
        }
    }

    private static String id(Enum<?> workload) {
        return workload instanceof Scenario scenario ? scenario.id() : ((Workload) workload).id();
    }

    private static <T> List<T> only(Class<T> type, List<?> workloads) {
        return workloads.stream().filter(type::isInstance).map(type::cast).toList();
    }

    /** A name also stands for those that continue it after a dash: "growth" for all three. */
    private static <T> List<T> choose(String kind, List<T> all, Function<T, String> id, List<String> names) {
        List<T> chosen = new ArrayList<>();
        for (String name : names) {
            List<T> matches = all.stream()
                    .filter(each -> (id.apply(each) + "-").startsWith(name + "-"))
                    .toList();
            if (matches.isEmpty()) {
                throw new IllegalArgumentException("There is no " + kind + " '" + name + "'. Choose from "
                        + all.stream().map(id).toList());
            }
            chosen.addAll(matches);
        }
        return chosen.stream().distinct().toList();
    }
}

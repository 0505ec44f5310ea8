package dev.timerwheel.bench;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.function.Function;
import joptsimple.OptionParser;
import joptsimple.OptionSet;
import joptsimple.OptionSpec;
import org.openjdk.jmh.runner.options.CommandLineOptionException;
import org.openjdk.jmh.runner.options.CommandLineOptions;
import org.openjdk.jmh.runner.options.Options;

/** What the command line asks for. */
record Settings(List<Trial> trials, boolean smoke, List<String> jvmFlags, Options jmh, List<String> jmhArguments) {

    private static final int SMOKE_DIVISOR = 100;

    /** Throws {@link IllegalArgumentException} with a message for the user if the arguments are wrong. */
    static Settings parse(String... arguments) throws CommandLineOptionException {
        OptionParser parser = new OptionParser();
        OptionSpec<String> workloads =
                parser.accepts("workloads").withRequiredArg().withValuesSeparatedBy(',');
        OptionSpec<String> subjects =
                parser.accepts("subjects").withRequiredArg().withValuesSeparatedBy(',');
        OptionSpec<String> jvm = parser.accepts("jvm").withRequiredArg();
        OptionSpec<Void> smoke = parser.accepts("smoke");
        OptionSpec<String> rest = parser.nonOptions();
        OptionSet options = parser.parse(arguments);

        List<String> jmhArguments = options.valuesOf(rest);
        CommandLineOptions jmh = new CommandLineOptions(jmhArguments.toArray(String[]::new));
        if (!jmh.getIncludes().isEmpty()) {
            throw new IllegalArgumentException("Unexpected " + jmh.getIncludes() + ": choose with --workloads");
        }
        List<Trial> trials = trials(
                choose("workload", Workload.values(), Workload::id, options.valuesOf(workloads)),
                choose("subject", Subject.values(), Subject::id, options.valuesOf(subjects)),
                options.has(smoke) ? SMOKE_DIVISOR : 1);
        if (trials.isEmpty()) {
            throw new IllegalArgumentException("None of these workloads runs on these subjects on this JVM");
        }
        return new Settings(trials, options.has(smoke), options.valuesOf(jvm), jmh, jmhArguments);
    }

    /** Returns the trials in the order to run them, each as often as it has turns. */
    List<Trial> schedule() {
        List<Trial> schedule = new ArrayList<>();
        int turns = smoke ? 1 : trials.stream().mapToInt(Trial::turns).max().orElseThrow();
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
        for (Workload workload : workloads.isEmpty() ? List.of(Workload.values()) : workloads) {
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

    /** A name also stands for those that continue it after a dash: "growth" for all three. */
    private static <T> List<T> choose(String kind, T[] all, Function<T, String> id, List<String> names) {
        List<T> chosen = new ArrayList<>();
        for (String name : names) {
            List<T> matches = Arrays.stream(all)
                    .filter(each -> (id.apply(each) + "-").startsWith(name + "-"))
                    .toList();
            if (matches.isEmpty()) {
                throw new IllegalArgumentException("There is no " + kind + " '" + name + "'. Choose from "
                        + Arrays.stream(all).map(id).toList());
            }
            chosen.addAll(matches);
        }
        return chosen.stream().distinct().toList();
    }
}

package dev.timerwheel.bench.application;

/** Runs an {@link OutageTrial} for each subject, in a JVM of its own so that all its threads can be counted. */
final class Outage {

    private Outage() {}

    public static void main(String[] arguments) {
        Jvm.exitAfter(() -> {
            Markdown.heading(
                    Markdown.number(OutageTrial.calls(Scenario.isSmoke(arguments)), 0) + " calls of each shape",
                    "Peak threads",
                    "Unrelated limit late, median ms",
                    "p99 ms",
                    "Calls begun within, s",
                    "All answered after, s",
                    "Target");
            for (Dependency.Subject subject : Dependency.Subject.values()) {
                System.out.print(Jvm.withTheseFlags(OutageTrial.class, arguments[0], subject.name())
                        .output());
            }
        });
    }
}

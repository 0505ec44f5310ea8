package dev.timerwheel.bench.durable;

import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;

/**
 * Prints the durable rows of docs/performance.md. The arguments narrow it down: rows ({@code lateness}, {@code drain},
 * {@code idle}), subjects ({@code wheel}, {@code plain}, {@code tuned}, {@code quartz}), and {@code small} for a tenth.
 */
public final class DurableSuite {

    private static final String URL_VARIABLE = "TIMERWHEEL_TEST_POSTGRES_URL";
    private static final List<String> ROWS = List.of("idle", "drain", "lateness");
    private static final Subject WHEEL = new WheelSubject();
    private static final Subject QUARTZ = new QuartzSubject();
    private static final List<Subject> SUBJECTS =
            List.of(WHEEL, DbSchedulerSubject.AS_IT_COMES, DbSchedulerSubject.TUNED, QUARTZ);

    private DurableSuite() {}

    public static void main(String[] arguments) throws InterruptedException {
        List<String> words = List.of(arguments);
        List<String> known = Stream.of(ROWS.stream(), SUBJECTS.stream().map(Subject::id), Stream.of("small"))
                .flatMap(each -> each)
                .toList();
        String url = System.getenv(URL_VARIABLE);
        if (url == null || !known.containsAll(words)) {
            System.err.println("Set " + URL_VARIABLE + ", as .ci/postgres does, and give any of " + known);
            System.exit(2);
        }
        List<Subject> named = SUBJECTS.stream()
                .filter(subject -> words.contains(subject.id()))
                .toList();
        List<Subject> subjects = named.isEmpty() ? SUBJECTS : named;
        int shrink = words.contains("small") ? 10 : 1;
        Duration minute = Duration.ofMinutes(1).dividedBy(shrink);
        long beganNanos = System.nanoTime();
        for (String row : ROWS) {
            if (words.contains(row) || Collections.disjoint(words, ROWS)) {
                switch (row) {
                    case "lateness" -> Lateness.print(url, subjects, 10_000 / shrink, minute);
                    case "drain" ->
                        Drain.print(url, subjects, List.of(WHEEL, DbSchedulerSubject.TUNED), 100_000 / shrink);
                    // Filling Quartz's many indexes would take longer than the row itself, so it must be asked for.
                    default ->
                        Idle.print(
                                url,
                                subjects.stream()
                                        .filter(subject -> named.contains(subject) || !subject.equals(QUARTZ))
                                        .toList(),
                                1_000_000 / shrink,
                                minute);
                }
            }
        }
        System.out.printf(
                Locale.ROOT,
                "%nJava %s, %d processors, %d s in all.%n",
                Runtime.version(),
                Runtime.getRuntime().availableProcessors(),
                Duration.ofNanos(System.nanoTime() - beganNanos).toSeconds());
    }
}

package dev.timerwheel.bench.durable;

import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;

/** How fast one instance fires a backlog. Subjects take turns. */
final class Drain {

    private static final int ROUNDS = 3;
    private static final Duration LONGEST_TRIAL = Duration.ofSeconds(12);

    private Drain() {}

    /** @param rivals the subjects that are warmed up and measured three times; the slow ones run once */
    static void print(String url, List<Subject> subjects, List<Subject> rivals, int timers)
            throws InterruptedException {
        Map<Subject, List<Trial>> trials = new LinkedHashMap<>();
        for (Subject subject : subjects) {
            trials.put(subject, new ArrayList<>());
            if (rivals.contains(subject)) {
                var unused = trial(url, subject, timers / 5);
            }
        }
        for (int round = 0; round < ROUNDS; round++) {
            for (Subject subject : subjects) {
                if (round == 0 || rivals.contains(subject)) {
                    trials.get(subject).add(trial(url, subject, timers));
                }
            }
        }
        long bestPeer = subjects.stream()
                .filter(subject -> !subject.isOurs())
                .mapToLong(peer -> median(trials.get(peer)))
                .max()
                .orElse(0);
        System.out.printf(
                Locale.ROOT,
                "%n| Draining %,d due timers | Timers a second | Each trial | Fired in a trial, at least | Target |%n|---|--:|--:|--:|--:|%n",
                timers);
        trials.forEach((subject, results) -> System.out.printf(
                Locale.ROOT,
                "| %s | %,d | %s | %,d | %s |%n",
                subject.title(),
                median(results),
                results.stream()
                        .map(trial -> String.format(Locale.ROOT, "%,d", trial.perSecond()))
                        .collect(Collectors.joining("; ")),
                results.stream().mapToLong(Trial::fired).min().orElseThrow(),
                bestPeer == 0 ? "" : subject.verdict("0.8 of the best peer", median(results) >= 0.8 * bestPeer)));
    }

    private static long median(List<Trial> results) {
        return results.stream().map(Trial::perSecond).sorted().toList().get(results.size() / 2);
    }

    private static Trial trial(String url, Subject subject, int timers) throws InterruptedException {
        try (Site site = new Site(url, subject)) {
            site.load(timers, Instant.now().minus(Duration.ofMinutes(5)));
            CountDownLatch unfired = new CountDownLatch(timers);
            site.start(key -> unfired.countDown());
            // The clock starts once it is running, so that start-up counts for no subject.
            long before = unfired.getCount();
            long beganNanos = System.nanoTime();
            var unused = unfired.await(LONGEST_TRIAL.toSeconds(), TimeUnit.SECONDS);
            long left = unfired.getCount();
            return new Trial(timers - left, (before - left) * 1_000_000_000L / (System.nanoTime() - beganNanos));
        }
    }

    private record Trial(long fired, long perSecond) {}
}

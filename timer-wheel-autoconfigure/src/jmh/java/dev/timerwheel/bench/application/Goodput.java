package dev.timerwheel.bench.application;

import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;

/** How many healthy requests a service answers in time while others hang in its database. */
final class Goodput {

    /** The troubled requests would fill 20 connections if each held one for a second, and 5 at 250 ms. */
    private static final int BUSY_RATE = 400;

    /** Here a limit of a second is short enough too. */
    private static final int CALM_RATE = 100;

    /** A smaller lead than this is a draw. */
    private static final double LEAST_LEAD_PERCENT = 1;

    private static final double LEAST_HEALTHY_PERCENT = 95;
    private static final String TOO_BUSY =
            "**These figures mean nothing:** a service was late even before the fault, so the host is too busy.";

    private Goodput() {}

    /** Takes the scale and the chart's file. */
    public static void main(String[] arguments) {
        Jvm.exitAfter(() -> {
            List<Schema> schemas = new ArrayList<>();
            List<Jvm> services = new ArrayList<>();
            try {
                for (Shop.Subject subject : Shop.Subject.values()) {
                    Schema schema = new Schema(Load.ITEMS);
                    schemas.add(schema);
                    services.add(Jvm.withTheseFlags(Shop.class, subject.name(), schema.name));
                }
                List<Load> loads = new ArrayList<>();
                for (Shop.Subject subject : Shop.Subject.values()) {
                    int each = loads.size();
                    loads.add(new Load(
                            subject, schemas.get(each), services.get(each).await(Shop.ADDRESS_PREFIX)));
                }
                measure(loads, Scenario.isSmoke(arguments), Path.of(arguments[1]));
            } finally {
                for (Jvm service : services) {
                    service.stop();
                }
                schemas.forEach(Schema::close);
            }
        });
    }

    private static void measure(List<Load> loads, boolean smoke, Path chart) throws Exception {
        Phases phases = smoke ? new Phases(1, 4, 6) : new Phases(3, 15, 23);
        // All before the first is measured, so that the client is as warm for it as for the last.
        for (Load load : loads) {
            load.warmUp(Duration.ofSeconds(smoke ? 1 : 3));
        }
        List<Timeline> busy = new ArrayList<>();
        for (Load load : loads) {
            load.warmUp(Duration.ofSeconds(1));
            busy.add(load.run(BUSY_RATE, phases));
        }
        // Last, because four services that meet their first failures together would keep a small host busy.
        List<Timeline> calm = sideBySide(loads, phases);
        print(BUSY_RATE, busy);
        Markdown.paragraph(startedWell(busy) ? verdict(busy) : TOO_BUSY);
        print(CALM_RATE, calm);
        if (!startedWell(calm)) {
            Markdown.paragraph(TOO_BUSY);
        }
        Files.writeString(chart, Chart.svg(busy, BUSY_RATE));
        System.err.println("The chart is in " + chart);
    }

    private static boolean startedWell(List<Timeline> timelines) {
        return timelines.stream().allMatch(each -> each.percentInTimeBeforeFault() >= LEAST_HEALTHY_PERCENT);
    }

    private static String verdict(List<Timeline> timelines) {
        Timeline ours = timelines.stream().filter(Timeline::isOurs).findFirst().orElseThrow();
        boolean ahead = timelines.stream()
                .filter(each -> !each.isOurs())
                .allMatch(
                        peer -> ours.percentInTimeDuringFault() >= peer.percentInTimeDuringFault() + LEAST_LEAD_PERCENT
                                && ours.secondsToRecover() <= peer.secondsToRecover());
        return Markdown.verdict("Target, ahead of all three in the fault and no slower to recover", ahead) + ".";
    }

    /** At the calm rate all four together are no more load than one is at the busy rate. */
    private static List<Timeline> sideBySide(List<Load> loads, Phases phases) throws Exception {
        ExecutorService drivers = Executors.newCachedThreadPool();
        List<Future<Timeline>> runs = loads.stream()
                .map(load -> drivers.submit(() -> load.run(CALM_RATE, phases)))
                .toList();
        drivers.shutdown();
        List<Timeline> timelines = new ArrayList<>();
        for (Future<Timeline> run : runs) {
            timelines.add(run.get());
        }
        return timelines;
    }

    private static void print(int rate, List<Timeline> timelines) {
        Markdown.heading(
                "Healthy requests, at " + rate + " a second",
                "In time before the fault",
                "In time during it",
                "Their median, ms",
                "p99, ms",
                "Recovered after, s",
                "Sent late, at most ms");
        for (Timeline timeline : timelines) {
            Phases phases = timeline.phases();
            double recovery = timeline.secondsToRecover();
            Markdown.row(
                    timeline.subject().title,
                    Markdown.number(timeline.percentInTimeBeforeFault(), 1) + "%",
                    Markdown.number(timeline.percentInTimeDuringFault(), 1) + "%",
                    latency(timeline.millisDuringFault().median()),
                    latency(timeline.millisDuringFault().quantile(0.99)),
                    Double.isFinite(recovery)
                            ? Markdown.number(recovery, 2)
                            : "over " + (phases.end() - phases.faultEnd() - 1),
                    Markdown.number(timeline.mostBehindMillis(), 0));
        }
    }

    private static String latency(double millis) {
        return Double.isFinite(millis) ? Markdown.number(millis, 1) : "failed";
    }
}

package dev.timerwheel.bench.application;

import dev.timerwheel.bench.application.OverloadCase.Base;
import dev.timerwheel.bench.application.OverloadCase.Figure;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.stream.Stream;

/** How many requests a service answers in time when it is offered too many. All subjects get the same, side by side. */
final class Overload {

    private static final double LIMIT_SECONDS = 1;
    private static final int OTHER_ROUTE_ONE_IN = 4;

    private final ExecutorService callers = Executors.newCachedThreadPool();
    private final Map<Defence, SortedMap<Double, Double>> curves = new EnumMap<>(Defence.class);

    private double mostBehind;

    private Overload() {}

    /** Takes the scale and the chart's file. The system property {@code only} picks workloads by a pattern. */
    public static void main(String[] arguments) {
        Jvm.exitAfter(() -> {
            String only = System.getProperty("only", Scenario.isSmoke(arguments) ? "Pool, 2x" : ".*");
            Overload run = new Overload();
            Markdown.heading(Stream.of(
                            Stream.of("Answers in time", "Target"),
                            Stream.of(Defence.values()).map(defence -> defence.title))
                    .flatMap(cells -> cells)
                    .toArray(String[]::new));
            for (OverloadCase workload : OverloadCase.all()) {
                if (workload.title.matches(only)
                        && (!workload.virtual || Runtime.version().feature() >= 21)) {
                    run.measure(workload);
                }
            }
            Markdown.paragraph("Requests were sent at most " + Markdown.number(run.mostBehind * 1000, 0) + " ms late.");
            Files.writeString(Path.of(arguments[1]), OverloadChart.svg(run.curves));
        });
    }

    private void measure(OverloadCase workload) throws Exception {
        List<OverloadService> services = new ArrayList<>();
        for (Defence defence : Defence.values()) {
            if (!workload.virtual || defence.worksOnVirtualThreads()) {
                services.add(new OverloadService(defence, workload));
            }
        }
        warmUp(services);
        Map<Defence, List<Request>> requests = drive(workload, services);
        for (OverloadService service : services) {
            service.stop();
        }
        workload.figures.forEach(figure -> print(workload, figure, requests));
        if (workload.charted > 0) {
            requests.forEach((defence, own) -> curves.computeIfAbsent(defence, any -> new TreeMap<>())
                    .put(workload.charted, perSecond(own, workload.figures.get(0))));
        }
    }

    /** By the other route but for one request, so that no defence learns from work that takes no time. */
    private void warmUp(List<OverloadService> services) {
        for (int number = curves.isEmpty() ? 300 : 3; number >= 0; number--) {
            String path = number == 0 ? "/work/200" : "/other/0";
            services.stream().map(service -> send(service, path, 0)).toList().forEach(CompletableFuture::join);
        }
    }

    private Map<Defence, List<Request>> drive(OverloadCase workload, List<OverloadService> services) {
        Map<Defence, List<Request>> requests = new EnumMap<>(Defence.class);
        Random random = new Random(1);
        long startNanos = System.nanoTime();
        for (double time = 0;
                time < workload.seconds();
                time += random.nextExponential() / workload.rate.applyAsDouble(time)) {
            Pace.until(startNanos + (long) (time * 1e9));
            mostBehind = Math.max(mostBehind, secondsSince(startNanos) - time);
            String path = "/work/" + Math.round(1000 * workload.work.seconds(time, random));
            boolean alsoOther = workload.otherRoute && random.nextInt(OTHER_ROUTE_ONE_IN) == 0;
            for (OverloadService service : services) {
                service.resize((int) workload.slots.applyAsDouble(time));
                List<Request> own = requests.computeIfAbsent(service.defence, any -> new ArrayList<>());
                own.add(new Request(
                        time,
                        false,
                        send(service, path, workload.retries).thenApply(ok -> ok ? secondsSince(startNanos) : -1)));
                if (alsoOther) {
                    own.add(new Request(
                            time,
                            true,
                            send(service, "/other/50", 0).thenApply(ok -> ok ? secondsSince(startNanos) : -1)));
                }
            }
        }
        Pace.until(startNanos + (long) ((workload.seconds() + LIMIT_SECONDS) * 1e9));
        services.forEach(OverloadService::finish);
        requests.values().forEach(own -> own.forEach(request -> request.answered.join()));
        return requests;
    }

    /** Tells whether an attempt was answered in time. */
    private CompletableFuture<Boolean> send(OverloadService service, String path, int retries) {
        long dueNanos = System.nanoTime();
        return CompletableFuture.supplyAsync(
                () -> {
                    long sentNanos = dueNanos;
                    for (int left = retries; !service.client.get(path); left--) {
                        if (left == 0) {
                            return false;
                        }
                        sentNanos = System.nanoTime();
                    }
                    return secondsSince(sentNanos) <= LIMIT_SECONDS;
                },
                callers);
    }

    private static void print(OverloadCase workload, Figure figure, Map<Defence, List<Request>> requests) {
        List<String> cells = new ArrayList<>(List.of(workload.title + figure.suffix()));
        long ours = percent(figure, Defence.WHEEL, requests);
        cells.add(figure.target() == 0 ? "" : Markdown.verdict(figure.target() + "%", ours >= figure.target()));
        for (Defence defence : Defence.values()) {
            cells.add(requests.containsKey(defence) ? percent(figure, defence, requests) + "%" : "");
        }
        Markdown.row(cells.toArray(String[]::new));
    }

    private static long percent(Figure figure, Defence defence, Map<Defence, List<Request>> requests) {
        List<Request> own = requests.get(defence);
        return Math.round(100
                * switch (figure.base()) {
                    case CAPACITY -> perSecond(own, figure) / figure.capacity();
                    case LIMIT_ALONE ->
                        shareAnswered(own, figure) / shareAnswered(requests.get(Defence.LIMIT_ALONE), figure);
                    case SENT, OTHER_ROUTE -> shareAnswered(own, figure);
                });
    }

    private static double perSecond(List<Request> requests, Figure figure) {
        return requests.stream()
                        .map(request -> request.answered.join())
                        .filter(time -> time >= figure.from() && time < figure.until())
                        .count()
                / (figure.until() - figure.from());
    }

    private static double shareAnswered(List<Request> requests, Figure figure) {
        return requests.stream()
                .filter(request ->
                        request.sent >= figure.from() && request.toOtherRoute == (figure.base() == Base.OTHER_ROUTE))
                .mapToInt(request -> request.answered.join() >= 0 ? 1 : 0)
                .average()
                .orElseThrow();
    }

    private static double secondsSince(long nanos) {
        return (System.nanoTime() - nanos) / 1e9;
    }

    /** @param answered when it was answered in time, or -1 */
    private record Request(double sent, boolean toOtherRoute, CompletableFuture<Double> answered) {}
}

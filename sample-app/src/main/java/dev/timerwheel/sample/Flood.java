package dev.timerwheel.sample;

import static dev.timerwheel.sample.ValuationController.ROOM_PER_SECOND;
import static java.util.concurrent.TimeUnit.MICROSECONDS;

import jakarta.annotation.PreDestroy;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.net.http.HttpResponse.BodyHandlers;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpHeaders;
import org.springframework.stereotype.Component;

/**
 * Plays a crowd that asks for more valuations than there is room for, and counts what it gets. It runs here because a
 * browser opens too few connections. Like the supplier it keeps off the wheel. Thread-safe.
 */
@Component
class Flood {

    private static final int CALM_SECONDS = 3;
    private static final int FLOOD_SECONDS = 15;
    private static final Duration PATIENCE = Duration.ofSeconds(10);

    private final ScheduledExecutorService arrivals = Executors.newSingleThreadScheduledExecutor();
    private final HttpClient http =
            HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();

    private final List<Second> seconds = new ArrayList<>(); // of the latest flood; guarded by this object's lock

    /** Does nothing while a flood is running. Requests arrive on time, whether or not earlier ones were answered. */
    @SuppressWarnings("FutureReturnValueIgnored") // every outcome is counted
    synchronized void start(URI valuation) {
        if (progress().running()) {
            return;
        }
        seconds.clear();
        HttpRequest request =
                HttpRequest.newBuilder(valuation).timeout(PATIENCE).build();
        for (int second = 0; second < CALM_SECONDS + FLOOD_SECONDS + CALM_SECONDS; second++) {
            boolean flooded = second >= CALM_SECONDS && second < CALM_SECONDS + FLOOD_SECONDS;
            int offered = flooded ? 2 * ROOM_PER_SECOND : ROOM_PER_SECOND / 2;
            seconds.add(new Second(offered, 0, 0, 0));
            int sentIn = second;
            for (int i = 0; i < offered; i++) {
                arrivals.schedule(
                        () -> http.sendAsync(request, BodyHandlers.discarding())
                                .whenComplete((response, failure) -> count(sentIn, response)),
                        second * 1_000_000L + i * 1_000_000L / offered,
                        MICROSECONDS);
            }
        }
    }

    synchronized Progress progress() {
        return new Progress(seconds.stream().anyMatch(Second::isOpen), ROOM_PER_SECOND, List.copyOf(seconds));
    }

    private synchronized void count(int second, @Nullable HttpResponse<?> response) {
        seconds.set(second, seconds.get(second).plus(response));
    }

    @PreDestroy
    void stop() {
        arrivals.shutdownNow();
    }

    record Progress(boolean running, int roomPerSecond, List<Second> seconds) {}

    /** What has become of the requests of one second. Those that {@code failed} timed out, or got no answer at all. */
    record Second(int offered, int answered, int refused, int failed) {

        private boolean isOpen() {
            return answered + refused + failed < offered;
        }

        private Second plus(@Nullable HttpResponse<?> response) {
            if (response != null && response.statusCode() == 200) {
                return new Second(offered, answered + 1, refused, failed);
            }
            // A refusal and a timeout are both 503, but only a refusal invites the client to come back.
            if (response != null
                    && response.headers().firstValue(HttpHeaders.RETRY_AFTER).isPresent()) {
                return new Second(offered, answered, refused + 1, failed);
            }
            return new Second(offered, answered, refused, failed + 1);
        }
    }
}

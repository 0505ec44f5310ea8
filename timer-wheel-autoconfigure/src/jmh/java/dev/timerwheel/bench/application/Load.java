package dev.timerwheel.bench.application;

import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;

/** Drives one running {@link Shop} at a fixed rate, and breaks and mends its database. */
final class Load {

    static final int ITEMS = 10_000;

    /** When the client gives up on a request. */
    private static final Duration PATIENCE = Duration.ofSeconds(2);

    private static final int LOCKED_ITEM = 1;
    private static final int SLOW_ITEM = 2;
    private static final int ONE_IN = 20;
    private static final long SECOND_NANOS = TimeUnit.SECONDS.toNanos(1);

    private final Shop.Subject subject;
    private final Schema schema;
    private final String address;
    private final HttpClient client = HttpClient.newBuilder()
            .version(HttpClient.Version.HTTP_1_1)
            .proxy(HttpClient.Builder.NO_PROXY)
            // A pool would grow by a thread for each answer of a burst.
            .executor(Runnable::run)
            .build();

    Load(Shop.Subject subject, Schema schema, String address) {
        this.subject = subject;
        this.schema = schema;
        this.address = address;
    }

    /** Sends each request when the one before has been answered, so that a cold service builds up no backlog. */
    void warmUp(Duration span) throws IOException, InterruptedException {
        long startNanos = System.nanoTime();
        boolean sold = false;
        for (int number = 0; !sold || System.nanoTime() - startNanos < span.toNanos(); number++) {
            sold |= client.send(request(number).build(), HttpResponse.BodyHandlers.discarding())
                            .statusCode()
                    == 200;
            if (!sold && System.nanoTime() - startNanos > TimeUnit.MINUTES.toNanos(1)) {
                throw new IllegalStateException("The service with " + subject.title + " answers no request");
            }
        }
    }

    Timeline run(int perSecond, Phases phases) throws Exception {
        List<CompletableFuture<Timeline.Request>> healthy = new ArrayList<>();
        long mostBehindNanos = 0;
        ExecutorService saboteur = Executors.newSingleThreadExecutor();
        long startNanos = System.nanoTime();
        Future<?> fault = saboteur.submit(() -> {
            breakDatabase(
                    startNanos + phases.faultStart() * SECOND_NANOS, startNanos + phases.faultEnd() * SECOND_NANOS);
            return null;
        });
        saboteur.shutdown();
        for (int number = 0; number < perSecond * phases.end(); number++) {
            long dueNanos = startNanos + SECOND_NANOS * number / perSecond;
            double dueSeconds = (double) number / perSecond;
            Pace.until(dueNanos);
            mostBehindNanos = Math.max(mostBehindNanos, System.nanoTime() - dueNanos);
            CompletableFuture<Timeline.Request> outcome = client.sendAsync(
                            request(number).timeout(PATIENCE).build(), HttpResponse.BodyHandlers.discarding())
                    .handle((answer, failure) -> new Timeline.Request(
                            dueSeconds,
                            failure == null && answer.statusCode() == 200
                                    ? (System.nanoTime() - dueNanos) / 1e6
                                    : Double.POSITIVE_INFINITY));
            if (number % ONE_IN != 0) {
                healthy.add(outcome);
            }
        }
        fault.get();
        return new Timeline(
                subject, phases, healthy.stream().map(CompletableFuture::join).toList(), mostBehindNanos / 1e6);
    }

    private HttpRequest.Builder request(int number) {
        int troubled = number / ONE_IN % 2 == 0 ? LOCKED_ITEM : SLOW_ITEM;
        int item = number % ONE_IN == 0 ? troubled : SLOW_ITEM + 1 + number % (ITEMS - SLOW_ITEM);
        return HttpRequest.newBuilder(URI.create(address + "/sales/" + item)).POST(HttpRequest.BodyPublishers.noBody());
    }

    private void breakDatabase(long fromNanos, long untilNanos) throws SQLException {
        try (Connection connection = schema.unpooled.getConnection();
                Statement statement = connection.createStatement()) {
            Pace.until(fromNanos);
            statement.execute("update item set pause = 10 where id = " + SLOW_ITEM);
            connection.setAutoCommit(false);
            statement.execute("select from item where id = " + LOCKED_ITEM + " for update");
            Pace.until(untilNanos);
            statement.execute("update item set pause = 0 where id = " + SLOW_ITEM);
            connection.commit();
        }
    }
}

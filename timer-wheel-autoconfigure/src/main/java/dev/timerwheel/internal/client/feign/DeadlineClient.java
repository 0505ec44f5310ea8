package dev.timerwheel.internal.client.feign;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.timerwheel.Deadline;
import feign.Client;
import feign.Request;
import feign.Response;
import java.io.IOException;
import java.math.BigInteger;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** A Feign client that heeds the deadline of the thread that calls it. */
final class DeadlineClient implements Client {

    /** A stream that has only an idle limit has centuries left, which is no budget. */
    private static final Duration LONGEST_BUDGET = Duration.ofDays(365);

    final Client own;

    private final Client stoppable;
    private final Wire wire;
    private final @Nullable String header;

    DeadlineClient(Client own, @Nullable String header) {
        this.own = own;
        this.wire = Wire.of(own, CancellingApacheClients::isCancelling);
        this.stoppable = wire == Wire.URL_CONNECTION ? new DisconnectingClient(own) : own;
        this.header = header;
    }

    @Override
    public Response execute(Request request, Request.Options options) throws IOException {
        // A limit that only reports shows no deadline, but wants to know of the wait.
        Deadline.Registration wait = Deadline.blockedOn(Attempt.WAIT);
        try (wait) {
            Deadline deadline = Deadline.current().orElse(null);
            return deadline == null ? own.execute(request, options) : execute(request, options, deadline);
        }
    }

    private Response execute(Request request, Request.Options options, Deadline deadline) throws IOException {
        deadline.check();
        Duration left = deadline.remaining();
        Request told = header == null || left.compareTo(LONGEST_BUDGET) > 0
                ? request
                : withBudget(request, header, left.toMillis());
        return new Attempt(deadline).send(stoppable, told, capped(options, left.toMillis() + 1));
    }

    /** A smaller budget that the request already has stays. */
    private static Request withBudget(Request request, String header, long millis) {
        Map<String, Collection<String>> headers = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
        headers.putAll(request.headers());
        BigInteger least = headers.getOrDefault(header, List.of()).stream()
                .filter(given -> given.matches("[0-9]+"))
                .map(BigInteger::new)
                .reduce(BigInteger.valueOf(millis), BigInteger::min);
        headers.put(header, List.of(least.toString()));
        return Request.create(
                request.httpMethod(),
                request.url(),
                headers,
                request.body(),
                request.charset(),
                request.requestTemplate());
    }

    private Request.Options capped(Request.Options options, long millis) {
        if (wire == Wire.APACHE) {
            return options;
        }
        // Feign's client for java.net.http would make, and keep, a new client for each connect timeout.
        long connect = wire == Wire.URL_CONNECTION
                ? cap(options.connectTimeoutMillis(), millis)
                : options.connectTimeoutMillis();
        long read = cap(options.readTimeoutMillis(), millis);
        return new Request.Options(connect, MILLISECONDS, read, MILLISECONDS, options.isFollowRedirects());
    }

    private static long cap(int timeoutMillis, long capMillis) {
        return Math.min(timeoutMillis > 0 ? timeoutMillis : Integer.MAX_VALUE, capMillis);
    }
}

package dev.timerwheel.bench.application;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import dev.timerwheel.TimedCall;
import dev.timerwheel.TimerTemplate;
import dev.timerwheel.TimerWheel;
import dev.timerwheel.http.DeadlineHttp;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.Collections;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.DoubleStream;
import org.springframework.http.client.JdkClientHttpRequestFactory;
import org.springframework.web.client.RestClient;

/** Calls a server that takes 5 ms, and a second for one request in fifty, without and with a hedge. */
final class Hedging {

    private static final int CALLERS = 8;
    private static final Duration LIMIT = Duration.ofSeconds(3);
    private static final Duration DELAY = Duration.ofMillis(50);

    private final ExecutorService threads = Executors.newCachedThreadPool();
    private final Random stalls = new Random(1);
    private final AtomicInteger requests = new AtomicInteger();

    private Hedging() {}

    public static void main(String[] arguments) {
        Jvm.exitAfter(() -> new Hedging().measure(Scenario.isSmoke(arguments) ? 20 : 400));
    }

    private void measure(int callsOfACaller) throws Exception {
        HttpServer server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
        server.setExecutor(threads);
        server.createContext("/", this::answer);
        server.start();
        RestClient client = RestClient.builder()
                .requestFactory(DeadlineHttp.wrap(new JdkClientHttpRequestFactory()))
                .baseUrl("http://127.0.0.1:" + server.getAddress().getPort())
                .build();
        TimedCall<Object, RuntimeException> fetch =
                () -> client.get().retrieve().toBodilessEntity();
        TimerTemplate timers = new TimerTemplate(TimerWheel.builder().build()).named("fetch");

        latencies(callsOfACaller, () -> timers.hedge(LIMIT, DELAY, fetch)); // to warm up
        Markdown.heading(CALLERS * callsOfACaller + " calls", "Median, ms", "p99, ms", "Requests a call");
        report("A limit alone", callsOfACaller, () -> timers.call(LIMIT, fetch));
        report("Hedged after 50 ms", callsOfACaller, () -> timers.hedge(LIMIT, DELAY, fetch));
    }

    private void report(String subject, int callsOfACaller, Callable<Object> call) throws Exception {
        requests.set(0);
        Readings millis = latencies(callsOfACaller, call);
        Markdown.row(
                subject,
                Markdown.number(millis.median(), 1),
                Markdown.number(millis.quantile(0.99), 0),
                Markdown.number(requests.doubleValue() / (CALLERS * callsOfACaller), 3));
    }

    private Readings latencies(int callsOfACaller, Callable<Object> call) throws Exception {
        Callable<double[]> caller = () -> {
            double[] millis = new double[callsOfACaller];
            for (int i = 0; i < millis.length; i++) {
                long startNanos = System.nanoTime();
                call.call();
                millis[i] = (System.nanoTime() - startNanos) / 1e6;
            }
            return millis;
        };
        DoubleStream all = DoubleStream.empty();
        for (Future<double[]> done : threads.invokeAll(Collections.nCopies(CALLERS, caller))) {
            all = DoubleStream.concat(all, DoubleStream.of(done.get()));
        }
        return new Readings(all);
    }

    private void answer(HttpExchange exchange) throws IOException {
        try (exchange) {
            requests.incrementAndGet();
            LockSupport.parkNanos(
                    Duration.ofMillis(stalls.nextInt(50) == 0 ? 1_000 : 5).toNanos());
            exchange.sendResponseHeaders(204, -1);
        }
    }
}

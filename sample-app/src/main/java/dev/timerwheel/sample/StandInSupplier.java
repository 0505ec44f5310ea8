package dev.timerwheel.sample;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import jakarta.annotation.PreDestroy;
import java.io.IOException;
import java.math.BigDecimal;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.Map;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.springframework.stereotype.Component;
import org.springframework.web.util.UriComponentsBuilder;

/**
 * Stands in for another company's service: a real HTTP server on loopback, which makes up prices and takes as long as
 * it is told to. It keeps off the wheel, so that the console shows only the brokerage's own timers.
 */
@Component
class StandInSupplier {

    private static final Log log = LogFactory.getLog(StandInSupplier.class);
    private static final long HANG_MILLIS = 60_000;
    private static final byte[] LOOPBACK = {127, 0, 0, 1};

    private final ScheduledExecutorService answers = Executors.newSingleThreadScheduledExecutor();
    private final HttpServer server =
            HttpServer.create(new InetSocketAddress(InetAddress.getByAddress(LOOPBACK), 0), 0);

    private volatile boolean hanging;

    StandInSupplier() throws IOException {
        server.createContext("/prices", this::receive);
        server.start();
    }

    String url() {
        return "http://127.0.0.1:" + server.getAddress().getPort();
    }

    boolean isHanging() {
        return hanging;
    }

    void setHanging(boolean hanging) {
        this.hanging = hanging;
    }

    @SuppressWarnings("FutureReturnValueIgnored") // answer logs its own failure
    private void receive(HttpExchange exchange) {
        Map<String, String> query = UriComponentsBuilder.fromUri(exchange.getRequestURI())
                .build()
                .getQueryParams()
                .toSingleValueMap();
        BigDecimal markup = new BigDecimal("north".equals(query.get("venue")) ? "1.02" : "1.00");
        BigDecimal price = ClosingPrices.of(query.getOrDefault("symbol", "")).add(markup);
        long delayMillis = hanging ? HANG_MILLIS : Long.parseLong(query.getOrDefault("delayMillis", "0"));
        answers.schedule(() -> answer(exchange, price), delayMillis, MILLISECONDS);
    }

    private static void answer(HttpExchange exchange, BigDecimal price) {
        byte[] body = ("{\"price\":" + price + "}").getBytes(UTF_8);
        try (exchange) {
            exchange.getResponseHeaders().set("Content-Type", "application/json");
            exchange.sendResponseHeaders(200, body.length);
            exchange.getResponseBody().write(body);
        } catch (IOException e) {
            log.debug("The caller hung up before its price was ready", e);
        }
    }

    @PreDestroy
    void stop() {
        server.stop(0);
        answers.shutdownNow();
    }
}

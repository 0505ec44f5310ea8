package dev.timerwheel.internal.client.elasticsearch;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import co.elastic.clients.elasticsearch.ElasticsearchClient;
import co.elastic.clients.elasticsearch._types.ElasticsearchException;
import co.elastic.clients.transport.ElasticsearchTransport;
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import dev.timerwheel.TimeoutMode;
import dev.timerwheel.TimerTemplate;
import dev.timerwheel.WheelTimeoutException;
import dev.timerwheel.internal.client.BrokersOfThisBoot;
import dev.timerwheel.internal.client.Caller;
import dev.timerwheel.internal.client.ClientKind;
import dev.timerwheel.internal.client.ClientSurvey.Client;
import dev.timerwheel.internal.client.StoreApplication;
import dev.timerwheel.support.Relay;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.HashSet;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;

@Tag("slow")
class ElasticsearchTest {

    private static final Duration LIMIT = Duration.ofMillis(500);
    private static final Caller CALLER = new Caller(TimeoutMode.INTERRUPT, false);

    private final Node first = new Node(1);
    private final Node second = new Node(2);
    private ConfigurableApplicationContext context;
    private ElasticsearchClient search;
    private TimerTemplate timers;

    ElasticsearchTest() throws IOException {}

    @AfterEach
    void stop() {
        context.close();
        first.stop();
        second.stop();
    }

    @Test
    void interruptAloneMarksAHealthyNodeAsDead() throws IOException {
        start("elasticsearch");

        CALLER.timesOut(timers, LIMIT, () -> search.count(count -> count.index("slow")));

        assertThat(nodesThatAnswer()).hasSize(1);
    }

    @ParameterizedTest
    @MethodSource(Caller.ALL)
    void requestIsCancelledAndItsNodeStaysInUse(Caller caller) throws IOException {
        start("");
        int open = openConnections();

        WheelTimeoutException read = caller.timesOut(timers, LIMIT, () -> search.count(count -> count.index("slow")));
        Client listed =
                StoreApplication.surveyed(context, ClientKind.ELASTICSEARCH).get(0);
        if (listed.shortfall() == null) {
            await().until(() -> openConnections() == open - 1);
        }
        WheelTimeoutException write = caller.timesOut(
                timers, LIMIT, () -> search.index(index -> index.index("slow").document(Map.of("a", 1))));

        assertThat(read.mayHaveTakenEffect()).isFalse();
        assertThat(write.mayHaveTakenEffect()).isTrue();
        assertThat(timers.call(Caller.PATIENCE, this::nodesThatAnswer)).hasSize(2);
        assertThatThrownBy(() -> timers.call(Caller.PATIENCE, () -> search.count(count -> count.index("missing"))))
                .isInstanceOf(ElasticsearchException.class);
        assertThat(StoreApplication.surveyed(context, ClientKind.ELASTICSEARCH))
                .singleElement()
                .matches(Client::reached);
    }

    @Test
    void poolSurvivesMoreLateAnswersThanItHasConnections() throws IOException {
        start("");

        for (int i = 0; i < 25; i++) {
            CALLER.timesOut(timers, Duration.ofMillis(50), () -> search.count(count -> count.index("slow")));
            first.answerLate();
            second.answerLate();
        }

        assertThat(timers.call(Caller.PATIENCE, this::nodesThatAnswer)).hasSize(2);
    }

    @Test
    void clientWhoseLowLevelClientIsNoBeanIsListedAsNotReached() {
        context = StoreApplication.start(ByHand.class);

        assertThat(StoreApplication.surveyed(context, ClientKind.ELASTICSEARCH))
                .singleElement()
                .matches(client -> client.bean().equals("search") && !client.reached());
    }

    private void start(String excluded) throws IOException {
        context = StoreApplication.start(
                BrokersOfThisBoot.Elasticsearch.class,
                "spring.elasticsearch.uris=" + first.uri() + "," + second.uri(),
                "spring.elasticsearch.restclient.sniffer.enabled=false",
                "timer-wheel.clients.exclude=" + excluded);
        search = context.getBean(ElasticsearchClient.class);
        timers = context.getBean(TimerTemplate.class);
        assertThat(nodesThatAnswer()).hasSize(2);
    }

    private Set<Long> nodesThatAnswer() throws IOException {
        Set<Long> nodes = new HashSet<>();
        for (int i = 0; i < 6; i++) {
            nodes.add(search.count(count -> count.index("quick")).count());
        }
        return nodes;
    }

    private int openConnections() {
        return first.relay.openConnections() + second.relay.openConnections();
    }

    /** Answers a count with its own number, and holds the requests for the index {@code slow}. */
    private static final class Node {

        final HttpServer server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
        final Relay relay = Relay.to("127.0.0.1", server.getAddress().getPort());

        final Queue<HttpExchange> held = new ConcurrentLinkedQueue<>();

        Node(int number) throws IOException {
            server.createContext("/slow", held::add);
            server.createContext("/quick", exchange -> answer(exchange, 200, """
                    {"count":%d,"_shards":{"total":1,"successful":1,"failed":0}}""".formatted(number)));
            server.createContext("/missing", exchange -> answer(exchange, 404, """
                    {"status":404,"error":{"type":"index_not_found_exception"}}"""));
            server.start();
        }

        void answerLate() {
            for (HttpExchange exchange; (exchange = held.poll()) != null; ) {
                try {
                    answer(exchange, 200, "{}");
                } catch (IOException cancelled) {
                    exchange.close();
                }
            }
        }

        String uri() {
            return "http://127.0.0.1:" + relay.port();
        }

        void stop() {
            relay.close();
            server.stop(0);
        }

        private static void answer(HttpExchange exchange, int status, String json) throws IOException {
            exchange.getResponseHeaders().add("X-Elastic-Product", "Elasticsearch");
            exchange.getResponseHeaders().add("Content-Type", "application/json");
            exchange.sendResponseHeaders(status, json.length());
            exchange.getResponseBody().write(json.getBytes(UTF_8));
            exchange.close();
        }
    }

    static class ByHand {

        @Bean(destroyMethod = "")
        ElasticsearchClient search() {
            return new ElasticsearchClient((ElasticsearchTransport) null);
        }
    }
}

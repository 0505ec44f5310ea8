package dev.timerwheel.sample;

import static java.net.URLEncoder.encode;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.springframework.boot.test.context.SpringBootTest.WebEnvironment.RANDOM_PORT;

import dev.timerwheel.TimerWheel;
import dev.timerwheel.VirtualTime;
import dev.timerwheel.durable.DurableTimers;
import java.net.http.HttpResponse;
import java.util.List;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.test.context.SpringBootTest;
import org.springframework.context.annotation.Import;
import org.springframework.core.env.Environment;
import tools.jackson.databind.JsonNode;

/** The life of an order, over HTTP and on virtual time. */
@SpringBootTest(webEnvironment = RANDOM_PORT)
@Import(OnVirtualTime.class)
class OrdersTest {

    private final Visitor visitor;
    private final VirtualTime time;
    private final DurableTimers timers;

    @Autowired
    OrdersTest(Environment app, VirtualTime time, DurableTimers timers) {
        this.visitor = new Visitor(app);
        this.time = time;
        this.timers = timers;
    }

    @Test
    void anOrderHoldsTheBetterPriceAndExpiresUnlessItIsConfirmed() throws Exception {
        long forgotten = visitor.placeOrder();
        long confirmed = visitor.placeOrder();

        time.advance(ofSeconds(59));
        assertThat(visitor.json("POST", "/orders/" + confirmed + "/confirm")
                        .get("price")
                        .asString())
                .isEqualTo("443.58");
        assertThat(timers.dueAt(OrderService.EXPIRY, Long.toString(confirmed))).isEmpty();
        assertThat(visitor.statusOf(forgotten)).isEqualTo("HELD");

        time.advance(ofSeconds(2));
        assertThat(visitor.statusOf(forgotten)).isEqualTo("EXPIRED");
        assertThat(visitor.statusOf(confirmed)).isEqualTo("CONFIRMED");
        assertThat(visitor.send("POST", "/orders/" + forgotten + "/confirm").statusCode())
                .isEqualTo(409);
        assertThat(visitor.send("POST", "/orders/" + confirmed + "/extend").statusCode())
                .isEqualTo(409);
    }

    @Test
    void anExtendedOrderExpiresAtItsNewTime() throws Exception {
        long order = visitor.placeOrder();
        time.advance(ofSeconds(50));

        visitor.send("POST", "/orders/" + order + "/extend");

        time.advance(ofSeconds(59));
        assertThat(visitor.statusOf(order)).isEqualTo("HELD");
        time.advance(ofSeconds(2));
        assertThat(visitor.statusOf(order)).isEqualTo("EXPIRED");
    }

    @Test
    void theRouteStopsAnOrderWhoseQuoteWasGivenTooLong(@Autowired TimerWheel wheel) throws Exception {
        String quote = "/actuator/timerwheel/QuoteService.quote";
        visitor.send("POST", quote, "{\"limit\": \"1h\"}");
        visitor.send("PUT", "/demo/trouble/supplier?hanging=true");
        try {
            JsonNode stored = visitor.json("GET", "/orders");
            long others = wheel.pending();
            FutureTask<HttpResponse<String>> placing =
                    new FutureTask<>(() -> visitor.send("POST", "/orders?symbol=ACME"));
            new Thread(placing).start();
            await().atMost(Visitor.PATIENCE).until(() -> wheel.pending() > others);

            time.advance(ofSeconds(3));

            assertThat(placing.get().statusCode()).isEqualTo(503);
            await().atMost(Visitor.PATIENCE)
                    .untilAsserted(() -> assertThat(visitor.json("GET", "/actuator/timerwheel/orders")
                                    .at("/recentTimeouts/0/limitedBy")
                                    .asString(""))
                            .isEqualTo("orders"));
            assertThat(visitor.json("GET", "/orders")).isEqualTo(stored);
        } finally {
            visitor.send("PUT", "/demo/trouble/supplier?hanging=false");
            visitor.send("DELETE", quote);
        }
    }

    @Test
    void aHeldOrderStaysInTheListHoweverManyFollowAndOlderOnesCanBeAskedFor() throws Exception {
        long confirmed = visitor.placeOrder();
        visitor.send("POST", "/orders/" + confirmed + "/confirm");
        long held = visitor.placeOrder();
        for (int later = 0; later < 10; later++) {
            visitor.placeOrder();
        }

        assertThat(ids("/orders")).contains(held).doesNotContain(confirmed).doesNotHaveDuplicates();
        assertThat(ids("/orders?latest=12")).contains(held, confirmed);
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            quoteCharacter = '"',
            ignoreLeadingAndTrailingWhitespace = false,
            value = {"ACME |1,000", " acme| 1000 ", "\tAcme\u00a0|1 000", "ACME|1\u202f000", "ACME|1'000", "ACME|+01000"
            })
    void whatPeopleTypeIsAccepted(String symbol, String quantity) throws Exception {
        JsonNode order = visitor.json(
                "POST", "/orders?symbol=" + encode(symbol, UTF_8) + "&quantity=" + encode(quantity, UTF_8));

        assertThat(order.path("symbol").asString()).as("%s", order).isEqualTo("ACME");
        assertThat(order.get("quantity").intValue()).isEqualTo(1000);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {"0", "-5", "10,001", "1.000", "1,5", "0,100", "1,00", "ten", " ", "1e3", "99999999999999999999"})
    void aQuantityThatIsUnclearOrOutOfRangeIsRefusedInPlainWords(String quantity) throws Exception {
        JsonNode problem = visitor.json("POST", "/orders?symbol=ACME&quantity=" + encode(quantity, UTF_8));

        assertThat(problem.path("status").asString()).isEqualTo("400");
        assertThat(problem.get("detail").stringValue())
                .isEqualTo("The quantity must be a whole number from 1 to 10,000.");
    }

    @ParameterizedTest
    @CsvSource({
        "POST, /orders?symbol=A1, 400, symbol must be 1 to 8 letters",
        "POST, /orders, 400, symbol must be 1 to 8 letters",
        "GET, /orders?latest=0, 400, latest",
        "POST, /orders/999/confirm, 404, no order 999",
        "PUT, /demo/trouble/lock/999, 404, no order 999"
    })
    void aBadRequestIsRefusedWithItsCause(String method, String path, int status, String cause) throws Exception {
        HttpResponse<String> response = visitor.send(method, path);

        assertThat(response.statusCode()).isEqualTo(status);
        assertThat(response.body()).contains(cause);
    }

    private List<Long> ids(String path) throws Exception {
        return visitor.json("GET", path)
                .valueStream()
                .map(order -> order.get("id").longValue())
                .toList();
    }
}

package dev.timerwheel.bench.application;

import java.time.Duration;
import java.util.concurrent.TimeUnit;
import org.springframework.boot.autoconfigure.web.client.RestClientAutoConfiguration;
import org.springframework.boot.http.client.ClientHttpRequestFactoryBuilder;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.http.client.ClientHttpRequestFactory;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.client.RestClient;

/** What the HTTP adapter adds to a call. All subjects use one request factory, and so the same connection. */
final class HttpCost {

    private HttpCost() {}

    public static void main(String[] arguments) {
        Jvm.exitAfter(() -> measure(Scenario.isSmoke(arguments)));
    }

    private static void measure(boolean smoke) {
        ConfigurableApplicationContext plain = new Boot(Items.class)
                .withTomcat()
                .with(RestClientAutoConfiguration.class)
                .start();
        ConfigurableApplicationContext ours = new Boot(Limit.class)
                .withTimerWheel()
                .withJson()
                .with(RestClientAutoConfiguration.class)
                .start();
        Duration second = Duration.ofMillis(smoke ? 200 : 1000);
        // The first warm-up also has to compile the server.
        compare(
                "On Apache HttpClient",
                ClientHttpRequestFactoryBuilder.httpComponents().build(),
                plain,
                ours,
                second.multipliedBy(45),
                second.multipliedBy(10));
        compare(
                "On the JDK's client",
                ClientHttpRequestFactoryBuilder.jdk().build(),
                plain,
                ours,
                second.multipliedBy(25),
                second.multipliedBy(10));
    }

    private static void compare(
            String title,
            ClientHttpRequestFactory factory,
            ConfigurableApplicationContext plain,
            ConfigurableApplicationContext ours,
            Duration warmUp,
            Duration span) {
        RestClient bare = client(plain, factory, Boot.address(plain));
        RestClient adapted = client(ours, factory, Boot.address(plain));
        Limit limit = ours.getBean(Limit.class);
        Turns turns = new Turns("Boot's plain client", () -> fetch(bare), () -> fetch(adapted), limit);
        turns.measure(warmUp, span);
        Limit.requireStops(limit, () -> adapted.get().uri("/hang").retrieve().toBodilessEntity());
        turns.print(title, 5, 5);
    }

    private static RestClient client(
            ConfigurableApplicationContext application, ClientHttpRequestFactory factory, String address) {
        return application
                .getBean(RestClient.Builder.class)
                .requestFactory(factory)
                .baseUrl(address)
                .build();
    }

    private static Item fetch(RestClient client) {
        return client.get().uri("/items/{id}", 42).retrieve().body(Item.class);
    }

    @RestController
    static class Items {

        @GetMapping("/items/{id}")
        Item item(@PathVariable("id") int id) {
            return new Item(id, "item " + id, id);
        }

        @GetMapping("/hang")
        void hang() throws InterruptedException {
            TimeUnit.SECONDS.sleep(Limit.HANG_SECONDS);
        }
    }
}

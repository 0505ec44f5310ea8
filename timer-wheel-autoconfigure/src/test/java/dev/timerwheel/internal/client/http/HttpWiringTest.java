package dev.timerwheel.internal.client.http;

import static dev.timerwheel.TimeoutMode.COOPERATIVE;
import static dev.timerwheel.internal.client.http.OtherService.HEADER;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofMinutes;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.springframework.test.web.client.match.MockRestRequestMatchers.content;
import static org.springframework.test.web.client.response.MockRestResponseCreators.withSuccess;

import dev.timerwheel.TimerTemplate;
import dev.timerwheel.TimerWheel;
import dev.timerwheel.VirtualTime;
import dev.timerwheel.WheelTimeoutException;
import dev.timerwheel.autoconfigure.TimerWheelAutoConfiguration;
import dev.timerwheel.http.DeadlineHttp;
import dev.timerwheel.internal.client.Caller;
import dev.timerwheel.internal.client.ClientSurvey;
import io.micrometer.observation.Observation;
import io.micrometer.observation.ObservationHandler;
import io.micrometer.observation.ObservationRegistry;
import java.io.IOException;
import java.net.SocketTimeoutException;
import java.net.URI;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import org.apache.hc.client5.http.impl.classic.HttpClients;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.autoconfigure.http.client.HttpClientAutoConfiguration;
import org.springframework.boot.autoconfigure.web.client.RestClientAutoConfiguration;
import org.springframework.boot.autoconfigure.web.client.RestTemplateAutoConfiguration;
import org.springframework.boot.autoconfigure.web.reactive.function.client.WebClientAutoConfiguration;
import org.springframework.boot.test.context.FilteredClassLoader;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.boot.web.client.RestTemplateBuilder;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Lazy;
import org.springframework.context.annotation.Scope;
import org.springframework.context.annotation.ScopedProxyMode;
import org.springframework.http.client.HttpComponentsClientHttpRequestFactory;
import org.springframework.http.client.JdkClientHttpRequestFactory;
import org.springframework.http.client.SimpleClientHttpRequestFactory;
import org.springframework.http.client.reactive.JdkClientHttpConnector;
import org.springframework.mock.http.client.MockClientHttpRequest;
import org.springframework.test.web.client.MockRestServiceServer;
import org.springframework.web.client.ResourceAccessException;
import org.springframework.web.client.RestClient;
import org.springframework.web.client.RestTemplate;
import org.springframework.web.client.support.RestClientAdapter;
import org.springframework.web.reactive.function.client.WebClient;
import org.springframework.web.service.annotation.GetExchange;
import org.springframework.web.service.invoker.HttpServiceProxyFactory;

/** Which clients are reached, and what stays as it was. */
@Tag("slow")
class HttpWiringTest {

    private static final OtherService SERVICE = new OtherService();
    private static final String BUDGET = SERVICE.url() + "/header?" + HEADER;
    private static final TimerWheel WHEEL = TimerWheel.builder().build();
    private static final TimerTemplate TIMERS = new TimerTemplate(WHEEL);

    private final ApplicationContextRunner on = new ApplicationContextRunner()
            .withConfiguration(AutoConfigurations.of(
                    HttpClientAutoConfiguration.class,
                    RestClientAutoConfiguration.class,
                    RestTemplateAutoConfiguration.class,
                    WebClientAutoConfiguration.class,
                    TimerWheelAutoConfiguration.class));

    @AfterAll
    static void stop() throws IOException {
        WHEEL.close();
        SERVICE.close();
    }

    @Test
    void everyClientThatIsABeanOrComesFromABuilderSendsTheBudgetOnce() {
        on.withUserConfiguration(Clients.class)
                .run(context -> clients(context)
                        .forEach((name, get) ->
                                assertThat(withAMinute(get, BUDGET)).as(name).isEqualTo("[60000]")));
    }

    @ParameterizedTest
    @ValueSource(strings = {"clients.enabled=false", "clients.exclude=http", "web.send-header=false"})
    void noneSendsItWith(String property) {
        on.withUserConfiguration(Clients.class)
                .withPropertyValues("timer-wheel." + property)
                .run(context -> clients(context)
                        .forEach((name, get) ->
                                assertThat(withAMinute(get, BUDGET)).as(name).isEqualTo("[]")));
    }

    @Test
    void everyOneIsReleasedAlsoWithoutTheHeader() {
        on.withUserConfiguration(Clients.class)
                .withPropertyValues("timer-wheel.web.send-header=false")
                .run(context -> clients(context)
                        .values()
                        .forEach(get -> new Caller(COOPERATIVE, false)
                                .timesOut(
                                        TIMERS,
                                        ofMillis(50),
                                        () -> assertThat(get.apply(SERVICE.url() + "/hang"))
                                                .isNull())));
    }

    @Test
    void headerHasTheFirstConfiguredNameAndKeepsASmallerValue() {
        on.withPropertyValues("timer-wheel.web.header= X-Left, X-Other").run(context -> {
            RestClient client = context.getBean(RestClient.Builder.class).build();
            UnaryOperator<String> given = value -> client.get()
                    .uri(SERVICE.url() + "/header?X-Left")
                    .header("X-Left", value)
                    .retrieve()
                    .body(String.class);
            assertThat(withAMinute(given, "50")).isEqualTo("[50]");
            assertThat(withAMinute(given, "99999999999999999999")).isEqualTo("[60000]");
            assertThat(withAMinute(given, "soon")).isEqualTo("[60000]");
        });
    }

    @ParameterizedTest
    @ValueSource(strings = {"jdk", "http-components", "jetty", "reactor", "simple"})
    void bootsReadTimeoutAndRedirectSettingStay(String factory) {
        on.withPropertyValues("spring.http.client.factory=" + factory).run(context -> {
            RestTemplateBuilder builder = context.getBean(RestTemplateBuilder.class);
            RestTemplate impatient = builder.readTimeout(ofMillis(50)).build();
            assertThatExceptionOfType(ResourceAccessException.class)
                    .isThrownBy(() -> TIMERS.run(ofMinutes(1), () -> impatient.delete(SERVICE.url() + "/hang")));
        });
        on.withPropertyValues("spring.http.client.factory=" + factory, "spring.http.client.redirects=dont-follow")
                .run(context -> {
                    UnaryOperator<String> status = url -> context.getBean(RestClient.Builder.class)
                            .build()
                            .get()
                            .uri(url)
                            .exchange((request, response) ->
                                    response.getStatusCode().toString());
                    assertThat(withAMinute(status, SERVICE.url() + "/redirect")).startsWith("302");
                });
    }

    @Test
    void factoryWrappedByHandHasTheApplicationsHeaderEvenWithTheWiringOff() {
        RestTemplate template = new RestTemplate(DeadlineHttp.wrap(new JdkClientHttpRequestFactory()));
        on.withPropertyValues("timer-wheel.clients.enabled=false", "timer-wheel.web.header=X-Left")
                .run(context -> assertThat(context.getBean(TimerTemplate.class)
                                .call(ofMinutes(1), () -> get(template).apply(SERVICE.url() + "/header?X-Left")))
                        .matches("\\[\\d+]"));
    }

    @ParameterizedTest
    @ValueSource(strings = {"/hang", "/half"})
    void shortenedReadTimeoutThatFiresFirstIsTheTimeout(String path) {
        RestTemplate template = new RestTemplate(DeadlineHttp.wrap(new SimpleClientHttpRequestFactory()));
        TimerWheel ringsNoAlarm = TimerWheel.builder().build();
        ringsNoAlarm.close();
        assertThat(new Caller(COOPERATIVE, false)
                        .timesOut(
                                new TimerTemplate(ringsNoAlarm),
                                ofMillis(500),
                                () -> template.getForObject(SERVICE.url() + path, String.class)))
                .hasRootCauseInstanceOf(SocketTimeoutException.class);
    }

    @Test
    void interceptorThatRetriesGetsNoSecondRequestOut() {
        on.run(context -> {
            VirtualTime time = new VirtualTime();
            List<Throwable> retries = new ArrayList<>();
            RestClient client = context.getBean(RestClient.Builder.class)
                    .requestInterceptor((request, body, execution) -> {
                        var first = execution.execute(request, body);
                        time.advance(ofMinutes(1));
                        retries.add(catchThrowable(() -> execution.execute(request, body)));
                        return first;
                    })
                    .build();
            try (TimerWheel wheel = TimerWheel.builder().virtualTime(time).build()) {
                new Caller(COOPERATIVE, false)
                        .timesOut(
                                new TimerTemplate(wheel),
                                ofMinutes(1),
                                () -> client.post()
                                        .uri(SERVICE.url() + "/retried")
                                        .retrieve()
                                        .toBodilessEntity());
            }
            assertThat(retries).singleElement().isInstanceOf(WheelTimeoutException.class);
            assertThat(SERVICE.received("/retried")).isOne();
        });
    }

    @Test
    void cooperativeUploadIsNeverInterrupted() {
        on.run(context -> {
            VirtualTime time = new VirtualTime();
            List<Boolean> interrupted = new ArrayList<>();
            RestClient client = context.getBean(RestClient.Builder.class).build();
            try (TimerWheel wheel = TimerWheel.builder().virtualTime(time).build()) {
                new Caller(COOPERATIVE, false)
                        .timesOut(
                                new TimerTemplate(wheel),
                                ofMinutes(1),
                                () -> client.post()
                                        .uri(SERVICE.url() + "/echo")
                                        .body(out -> {
                                            time.advance(ofMinutes(1));
                                            interrupted.add(
                                                    Thread.currentThread().isInterrupted());
                                        })
                                        .retrieve()
                                        .toBodilessEntity());
            }
            assertThat(interrupted).containsExactly(false);
        });
    }

    @Test
    void apachesUploadFromASharedChannelLeavesItOpen(@TempDir Path directory) throws IOException {
        try (FileChannel shared = FileChannel.open(Files.writeString(directory.resolve("upload"), "order"))) {
            on.run(context -> {
                RestClient client = context.getBean(RestClient.Builder.class)
                        .requestFactory(new HttpComponentsClientHttpRequestFactory())
                        .build();
                inVirtualTime(expire -> client.post()
                        .uri(SERVICE.url() + "/echo")
                        .body(out -> {
                            expire.run();
                            shared.read(ByteBuffer.allocate(5));
                        })
                        .retrieve()
                        .toBodilessEntity());
            });
            assertThat(shared.position()).isEqualTo(5);
        }
    }

    @Test
    void interruptFromElsewhereIsNotTakenBackWithOurs() {
        on.run(context -> {
            List<Boolean> interrupted = new ArrayList<>();
            inVirtualTime(expire -> {
                var apache = HttpClients.custom()
                        .addRequestInterceptorFirst((request, entity, scope) -> {
                            Thread.currentThread().interrupt();
                            expire.run();
                        })
                        .build();
                RestClient client = context.getBean(RestClient.Builder.class)
                        .requestFactory(new HttpComponentsClientHttpRequestFactory(apache))
                        .build();
                assertThatExceptionOfType(WheelTimeoutException.class)
                        .isThrownBy(() -> get(client).apply(BUDGET));
                interrupted.add(Thread.interrupted());
            });
            assertThat(interrupted).containsExactly(true);
        });
    }

    @Test
    void requestIsObservedOnce() {
        List<String> observed = new ArrayList<>();
        ObservationRegistry registry = ObservationRegistry.create();
        registry.observationConfig().observationHandler(new ObservationHandler<>() {
            @Override
            public boolean supportsContext(Observation.Context any) {
                return true;
            }

            @Override
            public void onStop(Observation.Context stopped) {
                observed.add(stopped.getLowCardinalityKeyValue("status").getValue());
            }
        });
        on.run(context -> withAMinute(
                get(context.getBean(RestClient.Builder.class)
                        .observationRegistry(registry)
                        .build()),
                BUDGET));
        assertThat(observed).containsExactly("200");
    }

    @Test
    void mockServerCanBeBoundToTheBuilder() {
        on.run(context -> {
            RestClient.Builder builder = context.getBean(RestClient.Builder.class);
            MockRestServiceServer server = MockRestServiceServer.bindTo(builder).build();
            server.expect(content().string("order")).andRespond(withSuccess());
            TIMERS.run(
                    ofMinutes(1),
                    () -> builder.build()
                            .post()
                            .uri("/")
                            .body("order")
                            .retrieve()
                            .toBodilessEntity());
            server.verify();
        });
    }

    @Test
    void surveyListsClientsAndBuildersAndCreatesNoBean() {
        on.withUserConfiguration(Clients.class, OutOfReach.class).run(context -> {
            Map<String, String> shortfalls = survey(context);
            assertThat(shortfalls.remove("plainTemplate")).contains("HttpURLConnection");
            assertThat(shortfalls.remove("ownFactory")).contains("may not be stopped");
            assertThat(shortfalls.remove("hiddenService")).contains("takes no client or builder");
            assertThat(shortfalls)
                    .containsOnlyKeys("built", "created", "scoped", "lazy", "restClientBuilder", "restTemplateBuilder")
                    .allSatisfy((bean, shortfall) -> assertThat(shortfall).isEmpty());
        });
    }

    @Test
    void surveyLeavesOutBuildersThatNobodyUses() {
        on.run(context -> assertThat(survey(context)).isEmpty());
    }

    @Test
    void surveyKnowsWhenBootChoosesTheSimpleFactory() {
        on.withUserConfiguration(Clients.class)
                .withPropertyValues("spring.http.client.factory=simple")
                .run(context -> assertThat(survey(context))
                        .extractingByKeys("built", "restClientBuilder", "restTemplateBuilder")
                        .containsOnly(new UrlConnectionTransport().shortfall()));
    }

    @Test
    void surveyKnowsAWebClientWhoseConnectionMayStayOpen() {
        WebClient closing = WebClient.builder()
                .clientConnector(new JdkClientHttpConnector())
                .build();
        WebClient unknown = WebClient.builder()
                .clientConnector(new JdkClientHttpConnector() {})
                .build();
        on.withBean("onJdk", WebClient.class, () -> closing)
                .withBean("onSubclass", WebClient.class, () -> unknown)
                .run(context -> assertThat(context.getBean("timerWheelWebClients", ClientSurvey.class)
                                .clients())
                        .satisfiesExactly(
                                listed -> assertThat(listed.shortfall()).isNull(),
                                listed -> assertThat(listed.shortfall()).contains("may stay open")));
    }

    @Test
    void webFluxIsOptional() {
        on.withClassLoader(new FilteredClassLoader(WebClient.class))
                .run(context -> assertThat(context)
                        .hasSingleBean(BlockingClients.class)
                        .doesNotHaveBean("timerWheelWebClients"));
    }

    private static Map<String, String> survey(ApplicationContext context) {
        return context.getBean(HttpSurvey.class).clients().stream()
                .collect(Collectors.toMap(
                        ClientSurvey.Client::bean, client -> client.shortfall() == null ? "" : client.shortfall()));
    }

    /** Runs work that uses up its cooperative limit of a minute. */
    private static void inVirtualTime(Consumer<Runnable> work) {
        VirtualTime time = new VirtualTime();
        // From another thread, as in real time: the thread that advances the clock has its interrupt cleared.
        Runnable expire = () -> {
            var advanced = CompletableFuture.runAsync(() -> time.advance(ofMinutes(1)));
            // Any other way to wait would clear the flag, or fail on it.
            while (!advanced.isDone()) {
                Thread.onSpinWait();
            }
        };
        try (TimerWheel wheel = TimerWheel.builder().virtualTime(time).build()) {
            new Caller(COOPERATIVE, false).timesOut(new TimerTemplate(wheel), ofMinutes(1), () -> work.accept(expire));
        }
    }

    private static String withAMinute(UnaryOperator<String> call, String argument) {
        try (TimerWheel wheel =
                TimerWheel.builder().virtualTime(new VirtualTime()).build()) {
            return new TimerTemplate(wheel).call(ofMinutes(1), () -> call.apply(argument));
        }
    }

    private static Map<String, UnaryOperator<String>> clients(ApplicationContext context) {
        Owner owner = context.getBean(Owner.class);
        return Map.of(
                "built", get(context.getBean("built", RestClient.class)),
                "created", get(context.getBean("created", RestClient.class)),
                "mutated",
                        get(context.getBean("created", RestClient.class)
                                .mutate()
                                .build()),
                "own factory", get(owner.client()),
                "plain template", get(context.getBean("plainTemplate", RestTemplate.class)),
                "scoped template", get(context.getBean("scoped", RestTemplate.class)),
                "built template", get(owner.template()),
                "created WebClient", get(context.getBean(WebClient.class)),
                "built WebClient", get(owner.webClient()),
                "service", url -> context.getBean("service", Service.class).get(URI.create(url)));
    }

    private static UnaryOperator<String> get(RestClient client) {
        return url -> client.get().uri(url).retrieve().body(String.class);
    }

    private static UnaryOperator<String> get(RestTemplate template) {
        return url -> template.getForObject(url, String.class);
    }

    private static UnaryOperator<String> get(WebClient client) {
        return url -> client.get().uri(url).retrieve().bodyToMono(String.class).block();
    }

    private static Service serviceOn(RestClient client) {
        return HttpServiceProxyFactory.builderFor(RestClientAdapter.create(client))
                .build()
                .createClient(Service.class);
    }

    interface Service {
        @GetExchange
        String get(URI url);
    }

    record Owner(RestClient client, RestTemplate template, WebClient webClient) {}

    static class Clients {

        @Bean
        RestClient built(RestClient.Builder builder) {
            return builder.build();
        }

        @Bean
        RestClient created() {
            return RestClient.create();
        }

        @Bean
        RestTemplate plainTemplate() {
            RestTemplate template = new RestTemplate();
            template.getInterceptors().add((request, body, execution) -> execution.execute(request, body));
            return template;
        }

        @Bean
        @Scope(scopeName = "prototype", proxyMode = ScopedProxyMode.TARGET_CLASS)
        RestTemplate scoped() {
            return new RestTemplate(new JdkClientHttpRequestFactory());
        }

        @Bean
        WebClient createdWebClient() {
            return WebClient.create();
        }

        @Bean
        Service service(RestClient.Builder builder) {
            return serviceOn(builder.build());
        }

        @Bean
        Owner owner(RestClient.Builder client, RestTemplateBuilder template, WebClient.Builder webClient) {
            return new Owner(
                    client.clone()
                            .requestFactory(new JdkClientHttpRequestFactory())
                            .build(),
                    template.build(),
                    webClient.build());
        }
    }

    static class OutOfReach {

        @Bean
        RestTemplate ownFactory() {
            return new RestTemplate((uri, method) -> new MockClientHttpRequest(method, uri));
        }

        @Bean
        Service hiddenService() {
            return serviceOn(RestClient.create());
        }

        @Bean
        @Lazy
        RestClient lazy() {
            throw new AssertionError("created");
        }
    }
}

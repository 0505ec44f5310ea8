package dev.timerwheel.boot4.sdks;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.assertj.core.api.Assertions.tuple;
import static org.awaitility.Awaitility.await;

import dev.timerwheel.TimerTemplate;
import dev.timerwheel.WheelTimeout;
import dev.timerwheel.WheelTimeoutException;
import dev.timerwheel.internal.client.Caller;
import dev.timerwheel.internal.client.ClientKind;
import dev.timerwheel.internal.client.ClientSurvey.Client;
import dev.timerwheel.internal.client.StoreApplication;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.BiFunction;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.ai.chat.client.ChatClient;
import org.springframework.ai.chat.model.ChatModel;
import org.springframework.ai.model.anthropic.autoconfigure.AnthropicChatAutoConfiguration;
import org.springframework.ai.model.openai.autoconfigure.OpenAiChatAutoConfiguration;
import org.springframework.ai.model.tool.autoconfigure.ToolCallingAutoConfiguration;
import org.springframework.ai.openai.OpenAiChatModel;
import org.springframework.ai.openai.OpenAiChatOptions;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Import;
import reactor.core.publisher.Flux;

/** Spring AI's models on their vendors' SDKs, with the default timeouts and retries. */
@Tag("slow")
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class ModelsOnBoot4Test {

    private static final String OPENAI = "openAiChatModel";
    private static final String ANTHROPIC = "anthropicChatModel";
    private static final Duration LIMIT = Duration.ofSeconds(1);

    private final CloudServer server = new CloudServer();
    private ConfigurableApplicationContext application;
    private TimerTemplate timers;
    private Answers answers;

    @BeforeAll
    void start() {
        application = StoreApplication.start(
                Models.class,
                Stream.concat(Stream.of(server.properties()), Stream.of("test.with=ai,openai,anthropic"))
                        .toArray(String[]::new));
        timers = application.getBean(TimerTemplate.class);
        answers = application.getBean(Answers.class);
    }

    @AfterAll
    void stop() {
        try (server) {
            application.close();
        }
    }

    /** Also loads the classes, and leaves each client one open connection at most. */
    @BeforeEach
    void modelsAnswer() {
        for (String model : List.of(OPENAI, ANTHROPIC)) {
            assertThat(timers.call(Caller.PATIENCE, () -> ask(model, "Hi"))).isEqualTo("Hello");
            assertThat(chat(model).prompt("Hi").stream().content().collectList().block())
                    .containsExactly("Hello");
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {OPENAI, ANTHROPIC})
    void questionIsCancelledAndNotRetried(String model) {
        for (Caller caller : Caller.all()) {
            assertThat(ask(model, "Hi")).isEqualTo("Hello");
            long before = server.received(CloudServer.HANG);
            int connections = server.relay().openConnections();
            List<Throwable> thrown = new ArrayList<>();

            WheelTimeoutException timeout = caller.timesOut(
                    timers, LIMIT, () -> thrown.add(catchThrowable(() -> ask(model, CloudServer.HANG))));

            assertThat(thrown).singleElement().isInstanceOf(WheelTimeoutException.class);
            assertThat(timeout.mayHaveTakenEffect()).isTrue();
            await().until(() -> server.relay().openConnections() < connections);
            assertThat(server.received(CloudServer.HANG)).isEqualTo(before + 1);
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {OPENAI, ANTHROPIC})
    void streamThatStallsAfterOneTokenEndsAtTheLimitOrWhenIdle(String model) {
        for (BiFunction<ChatClient, String, Flux<String>> stream :
                List.<BiFunction<ChatClient, String, Flux<String>>>of(answers::limited, answers::idling)) {
            modelsAnswer();
            int connections = server.relay().openConnections();
            List<String> tokens = new CopyOnWriteArrayList<>();

            Caller.all()
                    .get(0)
                    .timesOut(() -> stream.apply(chat(model), CloudServer.STALL)
                            .doOnNext(tokens::add)
                            .blockLast());

            assertThat(tokens).containsExactly("Hello");
            await().until(() -> server.relay().openConnections() < connections);
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {OPENAI, ANTHROPIC})
    void subscriberLeavesAStreamThatNeverBegins(String model) {
        int connections = server.relay().openConnections();

        Caller.all()
                .get(0)
                .timesOut(() -> answers.limited(chat(model), CloudServer.HANG).blockLast());

        if (model.equals(ANTHROPIC)) {
            await().until(() -> server.relay().openConnections() < connections);
        }
    }

    @Test
    void endpointTellsWhichModelsAreReached() {
        assertThat(StoreApplication.surveyed(application, ClientKind.OKHTTP))
                .extracting(Client::bean, Client::reached, client -> client.shortfall() != null)
                .containsExactlyInAnyOrder(
                        tuple(OPENAI, true, true), tuple(ANTHROPIC, true, false), tuple("byHand", false, true));
    }

    private String ask(String model, String question) {
        return chat(model).prompt(question).call().content();
    }

    private ChatClient chat(String model) {
        return ChatClient.create(application.getBean(model, ChatModel.class));
    }

    static class Answers {

        @WheelTimeout("1s")
        public Flux<String> limited(ChatClient chat, String question) {
            return chat.prompt(question).stream().content();
        }

        @WheelTimeout(value = "1m", idle = "1s")
        public Flux<String> idling(ChatClient chat, String question) {
            return chat.prompt(question).stream().content();
        }
    }

    @ImportAutoConfiguration({
        ToolCallingAutoConfiguration.class,
        OpenAiChatAutoConfiguration.class,
        AnthropicChatAutoConfiguration.class
    })
    @Import(Answers.class)
    static class Models {

        /** Declared as any model, so that Spring AI still makes its own. */
        @Bean
        ChatModel byHand(@Value("${spring.ai.openai.base-url}") String url) {
            return OpenAiChatModel.builder()
                    .options(OpenAiChatOptions.builder()
                            .baseUrl(url)
                            .apiKey("test")
                            .build())
                    .build();
        }
    }
}

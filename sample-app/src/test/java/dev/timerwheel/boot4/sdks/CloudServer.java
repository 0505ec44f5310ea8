package dev.timerwheel.boot4.sdks;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import dev.timerwheel.support.Relay;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;

/**
 * Answers as OpenAI, Anthropic and S3 do, on loopback and behind a relay. A model that is asked {@link #HANG} sends
 * nothing, and one that is asked {@link #STALL} only its first token.
 */
final class CloudServer implements AutoCloseable {

    static final String HANG = "please-hang";
    static final String STALL = "please-stall";

    private static final String OPENAI = """
            {"id":"1","object":"chat.completion","created":1,"model":"m","choices":[{"index":0,"finish_reason":"stop",\
            "message":{"role":"assistant","content":"Hello","refusal":null}}]}""";
    private static final String OPENAI_TOKEN = """
            data: {"id":"1","object":"chat.completion.chunk","created":1,"model":"m","choices":[{"index":0,\
            "finish_reason":null,"delta":{"role":"assistant","content":"Hello"}}]}

            """;
    private static final String ANTHROPIC = """
            {"id":"1","type":"message","role":"assistant","model":"m","content":[{"type":"text","text":"Hello"}],\
            "stop_reason":"end_turn","usage":{"input_tokens":1,"output_tokens":1}}""";
    private static final String ANTHROPIC_TOKEN = """
            event: message_start
            data: {"type":"message_start","message":%s}

            event: content_block_delta
            data: {"type":"content_block_delta","index":0,"delta":{"type":"text_delta","text":"Hello"}}

            """.formatted(ANTHROPIC);

    private final ExecutorService threads = Executors.newCachedThreadPool();
    private final Map<String, Long> received = new ConcurrentHashMap<>();
    private final HttpServer server;
    private final Relay relay;

    CloudServer() {
        try {
            server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 128);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        server.setExecutor(threads);
        server.createContext("/", this::answer);
        server.start();
        relay = Relay.to("127.0.0.1", server.getAddress().getPort());
    }

    Relay relay() {
        return relay;
    }

    String url() {
        return "http://127.0.0.1:" + relay.port();
    }

    long received(String question) {
        return received.getOrDefault(question, 0L);
    }

    /** Returns the properties that have each model of Spring AI ask this server. */
    String[] properties() {
        return new String[] {
            "spring.ai.openai.base-url=" + url(),
            "spring.ai.openai.api-key=test",
            "spring.ai.anthropic.base-url=" + url(),
            "spring.ai.anthropic.api-key=test"
        };
    }

    @Override
    public void close() {
        relay.close();
        threads.shutdownNow();
        server.stop(0);
    }

    private void answer(HttpExchange exchange) throws IOException {
        try (exchange) {
            String request = new String(exchange.getRequestBody().readAllBytes(), UTF_8);
            boolean openAi = exchange.getRequestURI().getPath().endsWith("/completions");
            if (exchange.getRequestMethod().equals("PUT")) {
                exchange.sendResponseHeaders(200, -1);
                return;
            }
            hangIfAsked(request, HANG);
            boolean streams = request.contains("\"stream\":true");
            exchange.getResponseHeaders().set("Content-Type", streams ? "text/event-stream" : "application/json");
            exchange.sendResponseHeaders(200, 0);
            String token = openAi ? OPENAI_TOKEN : ANTHROPIC_TOKEN;
            String whole = openAi ? OPENAI : ANTHROPIC;
            exchange.getResponseBody().write((streams ? token : whole).getBytes(UTF_8));
            if (request.contains(STALL)) {
                exchange.getResponseBody().flush();
                hangIfAsked(request, STALL);
            }
        } catch (InterruptedException closed) {
            Thread.currentThread().interrupt();
        }
    }

    private void hangIfAsked(String request, String question) throws InterruptedException {
        if (request.contains(question)) {
            received.merge(question, 1L, Long::sum);
            Thread.sleep(Long.MAX_VALUE);
        }
    }
}

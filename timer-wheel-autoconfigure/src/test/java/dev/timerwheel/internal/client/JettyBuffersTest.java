package dev.timerwheel.internal.client;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.timerwheel.internal.client.http.OtherService;
import java.io.InterruptedIOException;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.eclipse.jetty.client.HttpClient;
import org.eclipse.jetty.client.transport.HttpRequest;
import org.eclipse.jetty.io.ArrayByteBufferPool;
import org.eclipse.jetty.io.Content;
import org.eclipse.jetty.io.RetainableByteBuffer;
import org.eclipse.jetty.util.BufferUtil;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class JettyBuffersTest {

    private final OtherService service = new OtherService();
    private final HttpClient client = new HttpClient();

    @AfterEach
    void stop() throws Exception {
        client.stop();
        service.close();
    }

    @Test
    void abortThatMeetsTheHeadersLeavesTheAnswersOfOthersWhole() throws Exception {
        client.start();
        CompletableFuture<List<RetainableByteBuffer>> others = new CompletableFuture<>();
        request("/half")
                .onResponseContentSource((response, body) -> {
                    for (Content.Chunk chunk = body.read(); chunk != null; chunk = body.read()) {
                        chunk.release();
                    }
                    var unused = response.abort(new InterruptedIOException());
                    others.complete(answersOfOthers());
                })
                .send(result -> {});

        assertWhole(others);
    }

    /** The parser's thread is still at the headers of the answer before, which it has read to the end. */
    @Test
    void abortOfTheNextRequestOnAConnectionLeavesThemWholeToo() throws Exception {
        client.start();
        CompletableFuture<List<RetainableByteBuffer>> others = new CompletableFuture<>();
        request("/quick")
                .onResponseContentSource(
                        (response, body) -> await().pollInSameThread().until(() -> readsLast(body)))
                .send(answered -> {
                    HttpRequest next = request("/half");
                    next.onResponseFailure((response, failure) -> others.complete(answersOfOthers()))
                            .send(result -> {});
                    var unused = next.abort(new InterruptedIOException());
                });

        assertWhole(others);
    }

    @ParameterizedTest
    @ValueSource(strings = {"/quick", "/redirect"})
    void responseThatSucceedsGivesItsBufferBack(String path) throws Exception {
        ArrayByteBufferPool.Tracking pool = new ArrayByteBufferPool.Tracking();
        client.setByteBufferPool(pool);
        client.start();

        assertThat(request(path).send().getContentAsString()).isEqualTo("ok");

        await().until(() -> pool.getLeaks().isEmpty());
    }

    private void assertWhole(CompletableFuture<List<RetainableByteBuffer>> others) throws Exception {
        assertThat(others).succeedsWithin(Caller.PATIENCE);
        client.stop(); // waits for the parser's thread

        assertThat(others.join())
                .extracting(buffer -> BufferUtil.toString(buffer.getByteBuffer()))
                .containsOnly("answer");
    }

    private static boolean readsLast(Content.Source body) {
        Content.Chunk chunk = body.read();
        if (chunk == null) {
            return false;
        }
        chunk.release();
        return chunk.isLast();
    }

    private HttpRequest request(String path) {
        HttpRequest request = (HttpRequest) client.newRequest(service.url() + path);
        JettyListeners.watch(request, BudgetHeader.NONE);
        return request;
    }

    private List<RetainableByteBuffer> answersOfOthers() {
        return Stream.generate(this::answerOfAnother).limit(4).toList();
    }

    private RetainableByteBuffer answerOfAnother() {
        RetainableByteBuffer buffer = client.getByteBufferPool()
                .acquire(client.getResponseBufferSize(), client.isUseInputDirectByteBuffers());
        BufferUtil.append(buffer.getByteBuffer(), "answer".getBytes(US_ASCII));
        return buffer;
    }
}

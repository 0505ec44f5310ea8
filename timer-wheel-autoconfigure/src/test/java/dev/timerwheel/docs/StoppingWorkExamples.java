package dev.timerwheel.docs;

import dev.timerwheel.Deadline;
import dev.timerwheel.Wait;
import dev.timerwheel.http.DeadlineHttp;
import java.io.IOException;
import java.net.Socket;
import java.util.List;
import java.util.function.Consumer;
import org.springframework.http.client.JdkClientHttpRequestFactory;
import org.springframework.web.client.RestClient;

/** The examples of docs/stopping-work.md and docs/clients.md. */
class StoppingWorkExamples {

    RestClient quotes = RestClient.builder()
            .requestFactory(DeadlineHttp.wrap(new JdkClientHttpRequestFactory()))
            .build();

    byte[] ask(Socket socket, byte[] question) throws IOException {
        try (Wait wait = Deadline.waitFor("ledger").onExpiry(socket)) {
            return wait.call(() -> exchange(socket, question));
        }
    }

    private static byte[] exchange(Socket socket, byte[] question) throws IOException {
        socket.getOutputStream().write(question);
        return socket.getInputStream().readAllBytes();
    }

    void render(List<String> pages, Consumer<String> renderer) {
        for (String page : pages) {
            Deadline.current().ifPresent(Deadline::check);
            renderer.accept(page);
        }
    }
}

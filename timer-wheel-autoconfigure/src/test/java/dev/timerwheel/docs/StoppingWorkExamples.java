package dev.timerwheel.docs;

import dev.timerwheel.Deadline;
import dev.timerwheel.http.DeadlineHttp;
import java.io.IOException;
import java.net.Socket;
import java.util.List;
import java.util.function.Consumer;
import org.apache.hc.client5.http.impl.classic.HttpClientBuilder;
import org.springframework.boot.http.client.ClientHttpRequestFactoryBuilder;
import org.springframework.context.annotation.Bean;
import org.springframework.http.client.JdkClientHttpRequestFactory;
import org.springframework.web.client.RestClient;

/** The examples of docs/stopping-work.md. */
class StoppingWorkExamples {

    RestClient quotes = RestClient.builder()
            .requestFactory(DeadlineHttp.wrap(new JdkClientHttpRequestFactory()))
            .build();

    @Bean
    ClientHttpRequestFactoryBuilder<?> withoutRetries() {
        return ClientHttpRequestFactoryBuilder.httpComponents()
                .withHttpClientCustomizer(HttpClientBuilder::disableAutomaticRetries);
    }

    byte[] ask(Socket socket, byte[] question) throws IOException {
        Deadline deadline = Deadline.current().orElse(null);
        if (deadline == null) {
            return exchange(socket, question);
        }
        deadline.check(); // send nothing after the deadline
        var wait = Deadline.blockedOn("ledger"); // name the wait, for the endpoint
        var hook = deadline.onExpiry(socket); // end the wait, and tell the other side
        try (wait;
                hook) {
            return exchange(socket, question);
        } catch (IOException e) {
            deadline.check(e); // fail as a timeout, and not as something to retry
            throw e;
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

package dev.timerwheel.docs;

import dev.timerwheel.Deadline;
import dev.timerwheel.web.DeadlineRequestFactories;
import dev.timerwheel.web.DeadlineRequestInterceptor;
import java.io.IOException;
import java.net.Socket;
import java.net.http.HttpClient;
import java.util.List;
import java.util.function.Consumer;
import org.springframework.context.annotation.Bean;
import org.springframework.web.client.RestClient;

/** The examples of docs/stopping-work.md. */
class StoppingWorkExamples {

    @Bean
    RestClient quotes(RestClient.Builder builder, DeadlineRequestInterceptor deadlines) {
        return builder.requestFactory(DeadlineRequestFactories.jdk(HttpClient.newHttpClient()))
                .requestInterceptor(deadlines)
                .build();
    }

    byte[] read(Socket socket) throws IOException {
        var hook = Deadline.current().map(deadline -> deadline.onExpiry(socket));
        try {
            return socket.getInputStream().readAllBytes();
        } finally {
            hook.ifPresent(Deadline.Registration::close);
        }
    }

    void render(List<String> pages, Consumer<String> renderer) {
        for (String page : pages) {
            Deadline.current().ifPresent(Deadline::check);
            renderer.accept(page);
        }
    }
}

package dev.timerwheel.docs;

import dev.timerwheel.WheelTimeout;
import org.springframework.ai.chat.client.ChatClient;
import org.springframework.stereotype.Service;
import reactor.core.publisher.Flux;

@Service
class Assistant {

    private final ChatClient chat;

    Assistant(ChatClient.Builder builder) {
        this.chat = builder.build();
    }

    @WheelTimeout("5s")
    public String ask(String question) {
        return chat.prompt(question).call().content();
    }

    @WheelTimeout(value = "2m", idle = "10s")
    public Flux<String> stream(String question) {
        return chat.prompt(question).stream().content();
    }
}

package dev.timerwheel.sample;

import dev.timerwheel.IdleTimeouts;
import dev.timerwheel.Precision;
import dev.timerwheel.TimerTemplate;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Duration;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.stereotype.Component;
import org.springframework.web.socket.CloseStatus;
import org.springframework.web.socket.PongMessage;
import org.springframework.web.socket.TextMessage;
import org.springframework.web.socket.WebSocketSession;
import org.springframework.web.socket.handler.TextWebSocketHandler;

/** Echoes WebSocket messages, and closes a session that has been silent for {@code sample.idle-timeout}. */
@Component
class EchoHandler extends TextWebSocketHandler {

    private final IdleTimeouts<WebSocketSession> sessions;

    EchoHandler(TimerTemplate timers, @Value("${sample.idle-timeout:30s}") Duration idle) {
        this.sessions = timers.withPrecision(Precision.COARSE).idleTimeouts(idle, EchoHandler::hangUp);
    }

    @Override
    public void afterConnectionEstablished(WebSocketSession session) {
        sessions.touch(session);
    }

    @Override
    protected void handleTextMessage(WebSocketSession session, TextMessage message) throws IOException {
        sessions.touch(session);
        session.sendMessage(message);
    }

    @Override
    protected void handlePongMessage(WebSocketSession session, PongMessage message) {
        sessions.touch(session);
    }

    @Override
    public void afterConnectionClosed(WebSocketSession session, CloseStatus status) {
        sessions.remove(session);
    }

    private static void hangUp(WebSocketSession session) {
        try {
            session.close(CloseStatus.GOING_AWAY.withReason("idle"));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}

package dev.timerwheel.internal.server;

import dev.timerwheel.Deadline;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import org.springframework.web.server.WebSession;
import reactor.core.publisher.Mono;

/** A session whose writes, once begun, see no deadline and are not cancelled with the request. */
record ShieldedWebSession(WebSession session) implements WebSession {

    @Override
    public Mono<Void> save() {
        return toTheEnd(session.save());
    }

    @Override
    public Mono<Void> changeSessionId() {
        return toTheEnd(session.changeSessionId());
    }

    @Override
    public Mono<Void> invalidate() {
        return toTheEnd(session.invalidate());
    }

    @Override
    public String getId() {
        return session.getId();
    }

    @Override
    public Map<String, Object> getAttributes() {
        return session.getAttributes();
    }

    @Override
    public void start() {
        session.start();
    }

    @Override
    public boolean isStarted() {
        return session.isStarted();
    }

    @Override
    public boolean isExpired() {
        return session.isExpired();
    }

    @Override
    public Instant getCreationTime() {
        return session.getCreationTime();
    }

    @Override
    public Instant getLastAccessTime() {
        return session.getLastAccessTime();
    }

    @Override
    public void setMaxIdleTime(Duration maxIdleTime) {
        session.setMaxIdleTime(maxIdleTime);
    }

    @Override
    public Duration getMaxIdleTime() {
        return session.getMaxIdleTime();
    }

    /** A cache passes no cancellation on to its source. */
    private static Mono<Void> toTheEnd(Mono<Void> write) {
        return write.contextWrite(context -> context.delete(Deadline.class)).cache();
    }
}

package dev.timerwheel.internal.client.http;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.timerwheel.Deadline;
import dev.timerwheel.TimedRun;
import dev.timerwheel.TimerTemplate;
import dev.timerwheel.internal.client.Caller;
import dev.timerwheel.internal.client.ClientContract;
import dev.timerwheel.support.Relay;
import java.io.IOException;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.context.ConfigurableApplicationContext;

/** What the clients of HTTP have in common: a Boot application, and the service that it calls. */
public abstract class HttpContract extends ClientContract {

    protected final OtherService service = new OtherService();

    private final Relay relay = Relay.to(service.url());
    private ConfigurableApplicationContext application;

    /** Returns the body of a GET. */
    protected abstract String get(String path) throws Exception;

    /** Returns the body of the answer to a POST. */
    protected abstract String post(String path, String body) throws Exception;

    protected final ConfigurableApplicationContext start(SpringApplicationBuilder builder) {
        application = builder.sources(Defaults.class)
                .web(WebApplicationType.NONE)
                .lazyInitialization(true)
                .properties("service.url=" + url())
                .run();
        return application;
    }

    protected final String url() {
        return relay.inPlaceOf(service.url());
    }

    @AfterEach
    protected void everyCallThatTimedOutHasHungUp() {
        try {
            eventually().until(() -> service.stalled() == 0);
        } catch (RuntimeException leftOpen) {
            // Or each later test would fail for this one.
            relay.dropConnections();
            throw leftOpen;
        }
    }

    @AfterAll
    protected void stop() throws IOException {
        try (service;
                relay) {
            application.close();
        }
    }

    @ParameterizedTest
    @MethodSource(Caller.ALL)
    protected void bodyThatWasCutIsNeverTakenForWhole(Caller caller) {
        AtomicReference<String> body = new AtomicReference<>();
        caller.timesOut(timers(), LIMIT, () -> body.set(get("/half-until-close")));
        assertThat(body).hasNullValue();
    }

    @Test
    protected void getTakesNoEffect() {
        assertThat(Caller.all()
                        .get(0)
                        .timesOut(timers(), LIMIT, () -> get("/hang"))
                        .mayHaveTakenEffect())
                .isFalse();
    }

    /** The body never ends, so a response that nobody has closed stays stalled. */
    @Test
    @Tag("slow")
    protected void headersThatArriveAtTheDeadlineLeakNothing() throws Exception {
        SplittableRandom random = new SplittableRandom(1);
        for (int i = 0; i < 400; i++) {
            long startNanos = System.nanoTime();
            quickCall();
            Duration limit = Duration.ofNanos((long) ((System.nanoTime() - startNanos) * random.nextDouble(0.2, 1.5)));
            Caller.all().get(i % Caller.all().size()).timesOut(timers(), limit, () -> get("/half"));
        }
    }

    /** Also after a timeout in the body, which is another place than that of the retry. */
    protected final void assertRetryIsToldFromCleanUpByItsBody() {
        long before = service.received("/half");
        Caller.all().get(0).timesOut(timers(), LIMIT.multipliedBy(5), () -> {
            assertThat(catchThrowable(() -> post("/half", "done"))).isNotNull();
            post("/half", "done");
        });
        assertThat(service.received("/half") - before).isLessThan(2);

        AtomicReference<String> cleanUp = new AtomicReference<>();
        Caller.all().get(0).timesOut(timers(), LIMIT, () -> {
            awaitDeadline();
            try {
                post("/echo", "done");
            } finally {
                cleanUp.set(post("/echo", "failed"));
            }
        });
        assertThat(cleanUp).hasValue("/echo failed");
    }

    @Override
    protected TimerTemplate timers() {
        return application.getBean(TimerTemplate.class);
    }

    @Override
    protected Relay relay() {
        return relay;
    }

    @Override
    protected void quickCall() throws Exception {
        assertThat(get("/quick")).isEqualTo("ok");
    }

    @Override
    protected void hangingCall() throws Exception {
        post("/hang", "order");
    }

    @Override
    protected boolean hangingCallMayTakeEffect() {
        return true;
    }

    /** Most of these clients have no bound, or a high one. */
    @Override
    protected int connectionsKeptFor(int threads) {
        return threads;
    }

    @Override
    protected long hangingCallsReceived() {
        return service.received("/hang");
    }

    @Override
    protected long hangingCallsRunning() {
        return service.stalled();
    }

    @Override
    protected void assertSettingsApply() throws Exception {
        assertThat(get("/redirect")).isEqualTo("ok");
        assertThat(post("/echo", "order")).isEqualTo("/echo order");
        String budgets = get("/header?" + OtherService.HEADER);
        Deadline.current()
                .ifPresentOrElse(
                        deadline -> assertThat(Long.parseLong(budgets.substring(1, budgets.length() - 1)))
                                .isBetween(deadline.remaining().toMillis(), HANG.toMillis()),
                        () -> assertThat(budgets).isEqualTo("[]"));
    }

    @Override
    protected Map<String, TimedRun<?>> otherWaits() {
        Map<String, TimedRun<?>> waits = new LinkedHashMap<>();
        waits.put("the rest of a body", () -> get("/half"));
        waits.put("a body that never ends", () -> get("/drip"));
        return waits;
    }

    @EnableAutoConfiguration
    static class Defaults {}
}

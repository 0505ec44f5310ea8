package dev.timerwheel.internal.client.redis;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.timerwheel.WheelTimeoutException;
import dev.timerwheel.internal.client.Caller;
import dev.timerwheel.internal.client.ClientKind;
import dev.timerwheel.internal.client.StoreApplication;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfEnvironmentVariable;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

@EnabledIfEnvironmentVariable(named = RedisContract.VARIABLE, matches = ".+")
class LettuceTest extends RedisContract {

    @Override
    String clientType() {
        return "lettuce";
    }

    @Override
    boolean isPooled() {
        return false;
    }

    @ParameterizedTest
    @MethodSource(Caller.ALL)
    void timedOutCommandIsNotSentAfterAReconnection(Caller caller) {
        relay().fallSilent();
        try {
            caller.timesOut(timers(), LIMIT, () -> redis.opsForValue().set("late", "written"));
            relay().dropConnections();
        } finally {
            relay().comeBack();
        }
        clientWorks();
        assertThat(observer.exists("late")).isFalse();
    }

    @ParameterizedTest
    @MethodSource(Caller.ALL)
    void connectionThatIsMadeTooLateIsClosed(Caller caller) {
        int accepted = relay().acceptedConnections();
        relay().fallSilent();
        try {
            caller.timesOut(timers(), ROOMY, this::hangingCall);
            eventually().until(() -> relay().acceptedConnections() > accepted);
        } finally {
            relay().comeBack();
        }
        eventually().until(() -> relay().openConnections() == 1);
    }

    @Test
    @Tag("slow")
    void thousandsOfBlockingPopsFromMoreThreadsThanHelpersLeaveNothingOpen() throws InterruptedException {
        AtomicInteger timedOut = new AtomicInteger();
        List<Thread> callers = new ArrayList<>();
        for (int seed = 0; seed < 200; seed++) {
            Random random = new Random(seed);
            callers.add(new Thread(() -> {
                for (int i = 0; i < 30; i++) {
                    Duration limit = Duration.ofMillis(2 + random.nextInt(39));
                    if (catchThrowable(() -> timers().run(limit, this::hangingCall)) instanceof WheelTimeoutException) {
                        timedOut.incrementAndGet();
                    }
                }
            }));
        }
        callers.forEach(Thread::start);
        for (Thread caller : callers) {
            caller.join(HANG.toMillis());
        }

        assertThat(timedOut).hasValue(6_000);
        eventually().untilAsserted(() -> assertThat(relay().openConnections()).isOne());
    }

    @Test
    void surveyNamesTheSharedConnection() {
        assertThat(StoreApplication.surveyed(context, ClientKind.REDIS))
                .singleElement()
                .satisfies(client -> assertThat(client.shortfall()).contains("shared connection"));
    }
}

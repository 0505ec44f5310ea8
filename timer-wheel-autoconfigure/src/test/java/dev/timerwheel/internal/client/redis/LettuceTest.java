package dev.timerwheel.internal.client.redis;

import static org.assertj.core.api.Assertions.assertThat;

import dev.timerwheel.internal.client.Caller;
import dev.timerwheel.internal.client.ClientKind;
import dev.timerwheel.internal.client.StoreApplication;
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
            caller.timesOut(timers(), LIMIT.multipliedBy(2), this::hangingCall);
            eventually().until(() -> relay().acceptedConnections() > accepted);
        } finally {
            relay().comeBack();
        }
        eventually().until(() -> relay().openConnections() == 1);
    }

    @Test
    void surveyNamesTheSharedConnection() {
        assertThat(StoreApplication.surveyed(context, ClientKind.REDIS))
                .singleElement()
                .satisfies(client -> assertThat(client.shortfall()).contains("shared connection"));
    }
}

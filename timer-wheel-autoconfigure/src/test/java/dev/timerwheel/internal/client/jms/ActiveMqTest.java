package dev.timerwheel.internal.client.jms;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.awaitility.Awaitility.await;

import dev.timerwheel.Deadline;
import dev.timerwheel.TimeoutMode;
import dev.timerwheel.TimerTemplate;
import dev.timerwheel.WheelTimeoutException;
import dev.timerwheel.internal.client.BrokersOfThisBoot;
import dev.timerwheel.internal.client.Caller;
import dev.timerwheel.internal.client.StoreApplication;
import dev.timerwheel.support.Relay;
import jakarta.jms.Connection;
import jakarta.jms.ConnectionFactory;
import jakarta.jms.MessageConsumer;
import jakarta.jms.Session;
import java.time.Duration;
import org.apache.activemq.broker.BrokerService;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.jms.core.JmsTemplate;

@Tag("slow")
class ActiveMqTest {

    private static final Duration LIMIT = Duration.ofMillis(500);
    private static final Caller CALLER = new Caller(TimeoutMode.INTERRUPT, false);
    private static final BrokerService BROKER = new BrokerService();

    private static Relay relay;

    @BeforeAll
    static void start() throws Exception {
        BROKER.setPersistent(false);
        BROKER.setUseJmx(false);
        BROKER.setUseShutdownHook(false);
        BROKER.addConnector("tcp://127.0.0.1:0");
        BROKER.start();
        relay = Relay.to(
                "127.0.0.1",
                BROKER.getTransportConnectors().get(0).getConnectUri().getPort());
    }

    @AfterAll
    static void stop() throws Exception {
        relay.close();
        BROKER.stop();
    }

    /** Without the adapter it shows the harm. */
    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void sendThatMeetsTheDeadlineLeavesOtherSessionsWorking(boolean adapted) throws Exception {
        try (ConfigurableApplicationContext context = application("timer-wheel.clients.enabled=" + adapted)) {
            TimerTemplate timers = context.getBean(TimerTemplate.class);
            JmsTemplate jms = context.getBean(JmsTemplate.class);
            jms.convertAndSend("orders", "first");
            Connection shared = context.getBean(ConnectionFactory.class).createConnection();
            Session session = shared.createSession(false, Session.AUTO_ACKNOWLEDGE);
            MessageConsumer stranger = session.createConsumer(session.createQueue("other"));
            shared.start();
            jms.convertAndSend("orders", "second");

            relay.fallSilent();
            Duration roomy = Duration.ofSeconds(1);
            WheelTimeoutException timeout = CALLER.timesOut(timers, roomy, () -> {
                timers.schedule(roomy.multipliedBy(2), relay::comeBack);
                jms.convertAndSend("orders", "held up");
            });
            await().until(() -> !relay.isSilent());
            timers.after(LIMIT.multipliedBy(2)).join();

            assertThat(timeout.mayHaveTakenEffect()).isEqualTo(adapted);
            assertThat(catchThrowable(stranger::receiveNoWait) == null)
                    .as("the stranger is unharmed")
                    .isEqualTo(adapted);
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void lateSendIsRefusedAndTheWaitForAMessageEnds(boolean cached) {
        try (ConfigurableApplicationContext context = application("spring.jms.cache.enabled=" + cached)) {
            TimerTemplate timers = context.getBean(TimerTemplate.class);
            JmsTemplate jms = context.getBean(JmsTemplate.class);

            CALLER.timesOut(timers, LIMIT, () -> jms.receive("events"));
            WheelTimeoutException late = CALLER.timesOut(timers, LIMIT, () -> {
                Deadline.detached(() -> timers.after(LIMIT.multipliedBy(2)).join());
                jms.convertAndSend("events", "late");
            });
            timers.run(Caller.PATIENCE, () -> jms.convertAndSend("events", "in time"));

            assertThat(late.mayHaveTakenEffect()).isFalse();
            assertThat(jms.receiveAndConvert("events")).isEqualTo("in time");
        }
    }

    private static ConfigurableApplicationContext application(String property) {
        return StoreApplication.start(
                BrokersOfThisBoot.ActiveMq.class,
                "spring.activemq.broker-url=tcp://127.0.0.1:" + relay.port(),
                property);
    }
}

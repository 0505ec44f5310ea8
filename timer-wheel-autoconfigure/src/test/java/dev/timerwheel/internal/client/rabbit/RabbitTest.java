package dev.timerwheel.internal.client.rabbit;

import static dev.timerwheel.TransactionOutcome.ROLLED_BACK;
import static dev.timerwheel.TransactionOutcome.UNKNOWN;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.rabbitmq.client.Channel;
import dev.timerwheel.TimedRun;
import dev.timerwheel.TimeoutMode;
import dev.timerwheel.TimerTemplate;
import dev.timerwheel.WheelTimeout;
import dev.timerwheel.WheelTimeoutException;
import dev.timerwheel.internal.client.BrokersOfThisBoot;
import dev.timerwheel.internal.client.Caller;
import dev.timerwheel.internal.client.ClientContract;
import dev.timerwheel.internal.client.ClientKind;
import dev.timerwheel.internal.client.ClientSurvey.Client;
import dev.timerwheel.internal.client.StoreApplication;
import dev.timerwheel.support.Relay;
import java.net.URI;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfEnvironmentVariable;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.springframework.amqp.core.Message;
import org.springframework.amqp.core.Queue;
import org.springframework.amqp.rabbit.annotation.RabbitListener;
import org.springframework.amqp.rabbit.connection.CachingConnectionFactory;
import org.springframework.amqp.rabbit.connection.ConnectionFactory;
import org.springframework.amqp.rabbit.connection.CorrelationData;
import org.springframework.amqp.rabbit.connection.SimpleRoutingConnectionFactory;
import org.springframework.amqp.rabbit.core.RabbitAdmin;
import org.springframework.amqp.rabbit.core.RabbitTemplate;
import org.springframework.amqp.rabbit.listener.SimpleMessageListenerContainer;
import org.springframework.amqp.rabbit.listener.api.ChannelAwareMessageListener;
import org.springframework.amqp.rabbit.transaction.RabbitTransactionManager;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Import;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.jdbc.support.JdbcTransactionManager;
import org.springframework.test.util.ReflectionTestUtils;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.UnexpectedRollbackException;
import org.springframework.transaction.support.TransactionTemplate;

@EnabledIfEnvironmentVariable(named = "TIMERWHEEL_TEST_RABBITMQ_URL", matches = ".+")
class RabbitTest extends ClientContract {

    private static final String ECHO = "echo";
    private static final String UNANSWERED = "unanswered";
    private static final String EVENTS = "events";
    private static final String ORDERS = "orders";
    private static final String INBOX = "inbox";
    private static final Caller CALLER = new Caller(TimeoutMode.INTERRUPT, false);

    private ConfigurableApplicationContext context;
    private CachingConnectionFactory direct;
    private RabbitTemplate observer;
    private RabbitTemplate rabbit;
    private RabbitTemplate transacted;
    private Relay relay;

    @BeforeAll
    void start() {
        String url = System.getenv("TIMERWHEEL_TEST_RABBITMQ_URL");
        direct = new CachingConnectionFactory(URI.create(url));
        observer = new RabbitTemplate(direct);
        RabbitAdmin admin = new RabbitAdmin(direct);
        for (String queue : List.of(ECHO, UNANSWERED, EVENTS, ORDERS, INBOX)) {
            admin.declareQueue(new Queue(queue));
            admin.purgeQueue(queue);
        }
        relay = Relay.to(url);
        context = StoreApplication.start(
                Application.class,
                "spring.rabbitmq.addresses=" + relay.inPlaceOf(url),
                "spring.rabbitmq.template.routing-key=" + ECHO,
                "spring.rabbitmq.template.reply-timeout=60s",
                "spring.rabbitmq.template.retry.enabled=true",
                "spring.rabbitmq.template.retry.initial-interval=10s",
                "logging.level.org.springframework.amqp=off");
        rabbit = context.getBean(RabbitTemplate.class);
        transacted = template("transacted", connections());
        transacted.setChannelTransacted(true);
    }

    @AfterEach
    void comeBack() {
        relay.comeBack();
    }

    @AfterAll
    void stop() {
        context.close();
        direct.destroy();
        relay.close();
    }

    @Override
    protected TimerTemplate timers() {
        return context.getBean(TimerTemplate.class);
    }

    @Override
    protected Relay relay() {
        return relay;
    }

    /** The listener that answers is on the same connection. */
    @Override
    protected void quickCall() {
        String question = UUID.randomUUID().toString();
        rabbit.convertAndSend("nowhere", question);
        assertThat(rabbit.convertSendAndReceive(ECHO, question)).isEqualTo(question);
    }

    @Override
    protected void hangingCall() {
        rabbit.convertSendAndReceive(UNANSWERED, "hangs");
    }

    @Override
    protected boolean hangingCallMayTakeEffect() {
        return true;
    }

    @Override
    protected long hangingCallsReceived() {
        return observer.execute(channel -> channel.messageCount(UNANSWERED));
    }

    /** A message cannot be recalled, so this counts the replies that the template still expects. */
    @Override
    protected long hangingCallsRunning() {
        return ((Map<?, ?>) ReflectionTestUtils.getField(rabbit, "replyHolder")).size();
    }

    @Override
    protected Map<String, TimedRun<?>> otherWaits() {
        return Map.of("a message", () -> rabbit.receive(INBOX, HANG.toMillis()));
    }

    @Override
    protected void assertSettingsApply() {
        assertThat(rabbit.convertSendAndReceive("by the default key")).isEqualTo("by the default key");
        assertThat(rabbit.getConnectionFactory()).isSameAs(connections());
    }

    @Override
    protected void assertNothingIsLeftOver() {
        assertThat(consumersOf(ECHO)).isOne();
        assertThat(openChannels()).isLessThan(400);
    }

    @Test
    void templateIsListed() {
        assertThat(StoreApplication.surveyed(context, ClientKind.RABBIT))
                .containsExactly(new Client("rabbitTemplate", null));
    }

    @ParameterizedTest
    @MethodSource(Caller.ALL)
    void largeMessageToABrokerThatReadsNothingReleasesTheCallerAndKeepsTheConnection(Caller caller) {
        Message large = new Message(new byte[12_000_000]);
        int accepted = relay.acceptedConnections();
        relay.fallSilent();

        WheelTimeoutException timeout = assertReleased(caller, ROOMY, () -> rabbit.send(EVENTS, large));
        caller.timesOut(timers(), LIMIT, this::quickCall);
        relay.comeBack();

        assertThat(timeout.getElapsed()).isLessThan(allowedDelay());
        assertThat(timeout.mayHaveTakenEffect()).isTrue();
        assertThat(observer.receive(EVENTS, Caller.PATIENCE.toMillis()).getBody())
                .hasSameSizeAs(large.getBody());
        quickCall();
        assertThat(relay.acceptedConnections()).isEqualTo(accepted);
        assertThat(events()).isEmpty();
    }

    @ParameterizedTest
    @EnumSource
    void messagesOfOneThreadKeepTheirOrder(CachingConnectionFactory.CacheMode mode) {
        CachingConnectionFactory own = new CachingConnectionFactory(direct.getRabbitConnectionFactory());
        own.setCacheMode(mode);
        RabbitTemplate alone = template("alone", own);
        List<Object> numbers =
                IntStream.range(0, 200).<Object>mapToObj(String::valueOf).toList();

        timers().run(HANG, () -> numbers.forEach(number -> alone.convertAndSend(EVENTS, number)));

        eventually().until(() -> observer.execute(channel -> channel.messageCount(EVENTS)) == numbers.size());
        assertThat(events()).isEqualTo(numbers);
        own.destroy();
    }

    @Test
    void messageThatComesAfterItsCallerHasLeftReturnsToItsQueue() {
        observer.convertAndSend(INBOX, "kept");
        relay.fallSilent();
        CALLER.timesOut(timers(), ROOMY, () -> rabbit.receive(INBOX));
        CALLER.timesOut(timers(), ROOMY, () -> rabbit.receive(INBOX, HANG.toMillis()));
        relay.comeBack();

        eventually().until(() -> "kept".equals(timers().call(HANG, () -> rabbit.receiveAndConvert(INBOX))));
        eventually().until(() -> consumersOf(INBOX) == 0);
        assertThat(observer.receive(INBOX)).isNull();
    }

    @Test
    void onlyChannelComesBackFromAWaitForItAndFromARefusedMessageWithConfirms() throws Exception {
        CachingConnectionFactory one = new CachingConnectionFactory(direct.getRabbitConnectionFactory());
        one.setChannelCacheSize(1);
        one.setChannelCheckoutTimeout(HANG.toMillis());
        one.setPublisherConfirmType(CachingConnectionFactory.ConfirmType.CORRELATED);
        RabbitTemplate confirming = template("confirming", one);
        Channel taken = one.createConnection().createChannel(false);
        CALLER.timesOut(timers(), LIMIT, () -> confirming.convertAndSend(EVENTS, "waited"));
        taken.close();
        confirming.setCorrelationDataPostProcessor((message, correlation) -> {
            if (correlation.getId().equals("late")) {
                awaitDeadline();
            }
            return correlation;
        });
        CorrelationData late = new CorrelationData("late");
        CorrelationData next = new CorrelationData("next");

        CALLER.timesOut(timers(), ROOMY, () -> confirming.convertAndSend("", EVENTS, "late", late));
        timers().run(Caller.PATIENCE, () -> confirming.convertAndSend("", EVENTS, "next", next));

        assertThat(next.getFuture()).succeedsWithin(Caller.PATIENCE);
        assertThat(events()).containsExactly("next");
        one.destroy();
    }

    @Test
    void templateOnARoutingFactoryRefusesALateMessage() {
        SimpleRoutingConnectionFactory routing = new SimpleRoutingConnectionFactory();
        routing.setDefaultTargetConnectionFactory(connections());
        RabbitTemplate routed = template("routed", direct);
        routed.setConnectionFactory(routing);
        assertThat(routed.getConnectionFactory()).isSameAs(routing);

        CALLER.timesOut(timers(), LIMIT, () -> {
            awaitDeadline();
            routed.convertAndSend(EVENTS, "late");
        });
        timers().run(HANG, () -> routed.convertAndSend(EVENTS, "in time"));

        assertThat(observer.receiveAndConvert(EVENTS, Caller.PATIENCE.toMillis()))
                .isEqualTo("in time");
        assertThat(events()).isEmpty();
    }

    @ParameterizedTest
    @MethodSource("managers")
    void transactionThatIsLateDeliversNothing(String manager) {
        commit(manager, "before", () -> {});

        WheelTimeoutException timeout =
                CALLER.timesOut(timers(), ROOMY, () -> commit(manager, "late", () -> awaitDeadline()));
        commit(manager, "after", () -> {});

        assertThat(timeout.getTransactionOutcome()).isEqualTo(ROLLED_BACK);
        assertThat(timeout.mayHaveTakenEffect()).isFalse();
        assertThat(events()).containsExactly("before", "after");
    }

    @ParameterizedTest
    @MethodSource("managers")
    void silentBrokerDoesNotHoldUpARollback(String manager) {
        commit(manager, "before", () -> {});
        relay.fallSilent();

        WheelTimeoutException timeout =
                assertReleased(CALLER, ROOMY, () -> commit(manager, "late", () -> awaitDeadline()));
        relay.comeBack();
        commit(manager, "after", () -> {});

        assertThat(timeout.getElapsed()).isLessThan(allowedDelay());
        assertThat(events()).containsExactly("before", "after");
    }

    @ParameterizedTest
    @MethodSource("transactions")
    void commitThatHangsIsLeftInDoubtAndGoesOn(String manager) {
        commit(manager, "before", () -> {});
        assertThat(events()).containsExactly("before");
        relay.fallSilent();

        WheelTimeoutException timeout = assertReleased(CALLER, ROOMY, () -> commit(manager, "in doubt", () -> {}));
        relay.comeBack();

        assertThat(timeout.getElapsed()).isLessThan(allowedDelay());
        assertThat(timeout.getTransactionOutcome()).isEqualTo(UNKNOWN);
        assertThat(timeout.mayHaveTakenEffect()).isTrue();
        assertThat(observer.receiveAndConvert(EVENTS, Caller.PATIENCE.toMillis()))
                .isEqualTo("in doubt");
    }

    @ParameterizedTest
    @MethodSource("managers")
    void callThatSendsInItsCallersTransactionAndTimesOutDoomsIt(String manager) {
        assertThatThrownBy(() -> commit(
                        manager,
                        "outer",
                        () -> assertThatThrownBy(() -> timers().run(ROOMY, () -> {
                            transacted.convertAndSend(EVENTS, "inner");
                            awaitDeadline();
                        }))))
                .isInstanceOfAny(WheelTimeoutException.class, UnexpectedRollbackException.class);
        commit(manager, "after", () -> {});

        assertThat(events()).containsExactly("after");
    }

    @Test
    void transactedListenerSendsOnItsOwnChannelAndOnlyWhatWasInTime() {
        List<Boolean> sameChannel = new CopyOnWriteArrayList<>();
        SimpleMessageListenerContainer container = new SimpleMessageListenerContainer(connections());
        container.setQueueNames(INBOX);
        container.setChannelTransacted(true);
        container.setTransactionManager(context.getBean(RabbitTransactionManager.class));
        container.setMessageListener((ChannelAwareMessageListener) (message, channel) -> {
            sameChannel.add(transacted.execute(Channel::getChannelNumber) == channel.getChannelNumber());
            timers().run(ROOMY, () -> {
                transacted.convertAndSend(EVENTS, "attempt " + sameChannel.size());
                if (sameChannel.size() == 1) {
                    awaitDeadline();
                }
            });
        });
        container.start();
        observer.convertAndSend(INBOX, "order");

        Object event = observer.receiveAndConvert(EVENTS, Caller.PATIENCE.toMillis());
        container.stop();

        assertThat(event).isEqualTo("attempt 2");
        assertThat(sameChannel).containsExactly(true, true);
        assertThat(observer.receive(INBOX)).isNull();
    }

    @Test
    void messageWhoseListenerTimesOutIsDeliveredAgainUntilItIsInTime() {
        observer.convertAndSend(ORDERS, "slow");

        eventually().until(() -> Listeners.REDELIVERED.size() == 13);

        assertThat(Listeners.REDELIVERED).startsWith(false, true).containsOnlyOnce(false);
    }

    static List<String> managers() {
        return List.of("rabbitTransactions", "databaseTransactions");
    }

    static List<String> transactions() {
        return List.of("none", "rabbitTransactions", "databaseTransactions");
    }

    /** With no manager the template commits each message itself. */
    private void commit(String manager, String event, Runnable beforeCommit) {
        if (manager.equals("none")) {
            transacted.convertAndSend(EVENTS, event);
            return;
        }
        new TransactionTemplate(context.getBean(manager, PlatformTransactionManager.class))
                .executeWithoutResult(status -> {
                    transacted.convertAndSend(EVENTS, event);
                    beforeCommit.run();
                });
    }

    /** Takes all that are in the queue. */
    private List<Object> events() {
        List<Object> events = new ArrayList<>();
        for (Object event; (event = observer.receiveAndConvert(EVENTS)) != null; ) {
            events.add(event);
        }
        return events;
    }

    private long consumersOf(String queue) {
        return observer.execute(channel -> channel.consumerCount(queue));
    }

    private int openChannels() {
        Object manager =
                ReflectionTestUtils.getField(connections().createConnection().getDelegate(), "_channelManager");
        return ((Map<?, ?>) ReflectionTestUtils.getField(manager, "_channelMap")).size();
    }

    private CachingConnectionFactory connections() {
        return context.getBean(CachingConnectionFactory.class);
    }

    private RabbitTemplate template(String name, ConnectionFactory connections) {
        return (RabbitTemplate) context.getBeanFactory().initializeBean(new RabbitTemplate(connections), name);
    }

    static class Listeners {

        static final List<Boolean> REDELIVERED = new CopyOnWriteArrayList<>();

        @RabbitListener(queues = ECHO)
        public String echo(String question) {
            return question;
        }

        @RabbitListener(queues = ORDERS)
        @WheelTimeout("50ms")
        public void onOrder(Message order) throws InterruptedException {
            REDELIVERED.add(order.getMessageProperties().isRedelivered());
            Thread.sleep(REDELIVERED.size() < 13 ? HANG.toMillis() : 0);
        }
    }

    @Import({BrokersOfThisBoot.Rabbit.class, Listeners.class})
    static class Application {

        @Bean
        RabbitTransactionManager rabbitTransactions(CachingConnectionFactory connections) {
            return new RabbitTransactionManager(connections);
        }

        @Bean
        DriverManagerDataSource database() {
            return new DriverManagerDataSource("jdbc:h2:mem:");
        }

        @Bean
        JdbcTransactionManager databaseTransactions(DriverManagerDataSource database) {
            return new JdbcTransactionManager(database);
        }
    }
}

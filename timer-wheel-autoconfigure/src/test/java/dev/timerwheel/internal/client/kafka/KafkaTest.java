package dev.timerwheel.internal.client.kafka;

import static dev.timerwheel.TransactionOutcome.ROLLED_BACK;
import static dev.timerwheel.TransactionOutcome.UNKNOWN;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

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
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;
import org.apache.kafka.clients.producer.ProducerInterceptor;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.clients.producer.RecordMetadata;
import org.apache.kafka.common.errors.RecordTooLargeException;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Import;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.jdbc.support.JdbcTransactionManager;
import org.springframework.kafka.annotation.KafkaListener;
import org.springframework.kafka.core.DefaultKafkaProducerFactory;
import org.springframework.kafka.core.KafkaTemplate;
import org.springframework.kafka.transaction.KafkaTransactionManager;
import org.springframework.transaction.support.TransactionTemplate;

@Tag("slow")
class KafkaTest extends ClientContract {

    private static final String QUICK = "quick";
    private static final String EVENTS = "events";
    private static final String ORDERS = "orders";
    private static final String MISSING = "missing";
    private static final Caller CALLER = new Caller(TimeoutMode.INTERRUPT, false);

    private KafkaBroker broker;
    private ConfigurableApplicationContext context;
    private ConfigurableApplicationContext transactional;
    private KafkaTemplate<String, String> kafka;
    private KafkaTemplate<String, String> inTransaction;
    private Listeners listeners;

    @BeforeAll
    @SuppressWarnings("unchecked")
    void start() throws Exception {
        broker = KafkaBroker.get();
        broker.createTopics(QUICK, EVENTS, ORDERS);
        context = StoreApplication.start(
                Application.class,
                "spring.kafka.bootstrap-servers=" + broker.direct(),
                "spring.kafka.producer.bootstrap-servers=" + broker.relayed(),
                "spring.kafka.producer.properties.max.request.size=10000",
                "spring.kafka.producer.properties.linger.ms=0",
                "spring.kafka.producer.properties.interceptor.classes=" + Counter.class.getName(),
                "spring.kafka.consumer.auto-offset-reset=earliest",
                "spring.kafka.consumer.isolation-level=read_committed",
                "logging.level.org.apache.kafka=error",
                "logging.level.org.springframework.kafka=off");
        transactional = StoreApplication.start(
                Transactions.class,
                "spring.kafka.bootstrap-servers=" + broker.relayed(),
                "spring.kafka.producer.transaction-id-prefix=tx-");
        kafka = context.getBean(KafkaTemplate.class);
        inTransaction = transactional.getBean(KafkaTemplate.class);
        listeners = context.getBean(Listeners.class);
    }

    @AfterEach
    void comeBack() {
        relay().comeBack();
    }

    @AfterAll
    void stop() {
        context.close();
        transactional.close();
    }

    @Override
    protected TimerTemplate timers() {
        return context.getBean(TimerTemplate.class);
    }

    @Override
    protected Relay relay() {
        return broker.relay();
    }

    /** With {@code join}, which no interrupt ends. */
    @Override
    protected void quickCall() {
        assertThat(kafka.send(QUICK, unique()).join().getRecordMetadata().hasOffset())
                .isTrue();
    }

    /** Waits for the topic's metadata. A broker answers a connection in order, so no one record can hang. */
    @Override
    protected void hangingCall() {
        kafka.send(MISSING, "hangs").join();
    }

    @Override
    protected long hangingCallsReceived() {
        return Counter.BEGUN.get();
    }

    @Override
    protected long hangingCallsRunning() {
        return Counter.BEGUN.get() - Counter.ENDED.get();
    }

    @Override
    protected Map<String, TimedRun<?>> otherWaits() {
        return Map.of("partitions", () -> kafka.partitionsFor(MISSING));
    }

    @Override
    protected void assertSettingsApply() {
        assertThatThrownBy(() -> kafka.send(QUICK, "x".repeat(20_000)))
                .hasRootCauseInstanceOf(RecordTooLargeException.class);
    }

    @Override
    protected void assertNothingIsLeftOver() {
        assertThat(metric("buffer-available-bytes")).isEqualTo(metric("buffer-total-bytes"));
        assertThat(metric("waiting-threads")).isEqualTo(0.0);
    }

    @Test
    void factoryIsListedAndKeepsItsClass() {
        assertThat(StoreApplication.surveyed(context, ClientKind.KAFKA))
                .containsExactly(new Client("kafkaProducerFactory", null));
        assertThat(context.getBean("kafkaProducerFactory")).isExactlyInstanceOf(DefaultKafkaProducerFactory.class);
    }

    @Test
    void lateRecordIsNeverDelivered() {
        String late = unique();

        WheelTimeoutException timeout = CALLER.timesOut(timers(), LIMIT, () -> {
            awaitDeadline();
            var unused = kafka.send(EVENTS, late);
        });

        assertThat(timeout.mayHaveTakenEffect()).isFalse();
        assertThat(eventsSoFar()).doesNotContain(late);
    }

    @ParameterizedTest
    @MethodSource(Caller.ALL)
    void bufferedRecordMayTakeEffectAndThoseOfOthersArrive(Caller caller) {
        eventsSoFar();
        String own = unique();
        relay().fallSilent();
        CompletableFuture<?> strangers = kafka.send(EVENTS, "stranger");

        WheelTimeoutException timeout =
                caller.timesOut(timers(), ROOMY, () -> kafka.send(EVENTS, own).get());
        caller.timesOut(timers(), LIMIT, kafka::flush);
        // As when Spring replaces a producer that has reached its age.
        caller.timesOut(timers(), LIMIT, kafka.getProducerFactory()::reset);
        relay().comeBack();

        assertThat(timeout.mayHaveTakenEffect()).isTrue();
        assertThat(strangers).succeedsWithin(Caller.PATIENCE);
        eventually().until(() -> listeners.events.contains(own));
        assertThat(eventsSoFar()).containsOnlyOnce(own);
    }

    @Test
    void everyRecordOfALargeBatchIsAnsweredOrFailsAtTheDeadline() {
        List<CompletableFuture<?>> answers = new ArrayList<>();
        timers().run(HANG, () -> IntStream.range(0, 20_000).forEach(i -> answers.add(kafka.send(QUICK, "batch"))));
        answers.forEach(CompletableFuture::join);
        answers.clear();
        relay().fallSilent();

        CALLER.timesOut(timers(), ROOMY, () -> {
            IntStream.range(0, 200).forEach(i -> answers.add(kafka.send(QUICK, "batch")));
            CompletableFuture.allOf(answers.toArray(CompletableFuture<?>[]::new))
                    .join();
        });

        assertThat(answers).isNotEmpty().allMatch(CompletableFuture::isCompletedExceptionally);
    }

    @Test
    void recordThatOutlivesItsCallIsNotFailed() {
        relay().fallSilent();
        CompletableFuture<?> sent = timers().call(ROOMY, () -> kafka.send(QUICK, "outlives"));
        timers().after(ROOMY.plus(LIMIT)).join();
        relay().comeBack();

        assertThat(sent).succeedsWithin(Caller.PATIENCE);
    }

    @ParameterizedTest
    @MethodSource("transactions")
    void transactionThatIsLateDeliversNothing(String kind) {
        String event = unique();
        commit(kind, unique(), () -> {});

        WheelTimeoutException timeout =
                CALLER.timesOut(timers(), ROOMY, () -> commit(kind, event, () -> awaitDeadline()));

        assertThat(timeout.mayHaveTakenEffect()).isFalse();
        if (!kind.equals("template")) {
            assertThat(timeout.getTransactionOutcome()).isEqualTo(ROLLED_BACK);
        }
        assertThat(eventsSoFar()).doesNotContain(event);
    }

    @ParameterizedTest
    @MethodSource("transactions")
    void commitThatHangsIsLeftInDoubtAndGoesOn(String kind) {
        String event = unique();
        commit(kind, unique(), () -> {});

        WheelTimeoutException timeout = assertReleased(CALLER, ROOMY, () -> commit(kind, event, relay()::fallSilent));
        relay().comeBack();

        assertThat(timeout.getTransactionOutcome()).isEqualTo(UNKNOWN);
        assertThat(timeout.mayHaveTakenEffect()).isTrue();
        commit(kind, unique(), () -> {});
        eventually().until(() -> listeners.events.contains(event));
    }

    @ParameterizedTest
    @MethodSource("transactions")
    void silentBrokerHoldsUpNeitherARollbackNorANewProducer(String kind) {
        String event = unique();
        commit(kind, unique(), () -> {});
        relay().fallSilent();

        for (int i = 0; i < 2; i++) {
            WheelTimeoutException timeout =
                    assertReleased(CALLER, LIMIT, () -> commit(kind, event, () -> awaitDeadline()));
            assertThat(timeout.getElapsed()).isLessThan(allowedDelay());
        }
        relay().comeBack();

        commit(kind, unique(), () -> {});
        assertThat(eventsSoFar()).doesNotContain(event);
    }

    @Test
    void recordWhoseListenerTimesOutIsDeliveredTenTimesAndThenSkipped() {
        kafka.send(ORDERS, "slow").join();
        kafka.send(ORDERS, "next").join();

        eventually().atMost(HANG).until(() -> Orders.DELIVERED.contains("next"));

        assertThat(Orders.DELIVERED).filteredOn("slow"::equals).hasSize(10);
    }

    static List<String> transactions() {
        return List.of("template", "manager", "database");
    }

    /** The last kind is a database's transaction, after whose end Spring ends Kafka's. */
    private void commit(String kind, String event, Runnable beforeCommit) {
        Runnable body = () -> {
            var unused = inTransaction.send(EVENTS, event);
            beforeCommit.run();
        };
        if (kind.equals("template")) {
            inTransaction.executeInTransaction(operations -> {
                body.run();
                return true;
            });
        } else {
            new TransactionTemplate(
                            kind.equals("manager")
                                    ? transactional.getBean(KafkaTransactionManager.class)
                                    : transactional.getBean(JdbcTransactionManager.class))
                    .executeWithoutResult(status -> body.run());
        }
    }

    /** The topic has one partition, so whatever was sent before a marker arrives before it. */
    private List<String> eventsSoFar() {
        String marker = unique();
        kafka.send(EVENTS, marker).join();
        eventually().until(() -> listeners.events.contains(marker));
        return listeners.events;
    }

    private Object metric(String name) {
        return kafka.metrics().values().stream()
                .filter(metric -> metric.metricName().name().equals(name))
                .findFirst()
                .orElseThrow()
                .metricValue();
    }

    private static String unique() {
        return UUID.randomUUID().toString();
    }

    /** Counts the records for the missing topic that have reached Kafka's producer. */
    public static final class Counter implements ProducerInterceptor<String, String> {

        static final AtomicLong BEGUN = new AtomicLong();
        static final AtomicLong ENDED = new AtomicLong();

        @Override
        public ProducerRecord<String, String> onSend(ProducerRecord<String, String> record) {
            BEGUN.addAndGet(record.topic().equals(MISSING) ? 1 : 0);
            return record;
        }

        @Override
        public void onAcknowledgement(RecordMetadata metadata, Exception failure) {
            ENDED.addAndGet(metadata.topic().equals(MISSING) ? 1 : 0);
        }

        @Override
        public void configure(Map<String, ?> settings) {}

        @Override
        public void close() {}
    }

    static class Listeners {

        final List<String> events = new CopyOnWriteArrayList<>();

        @KafkaListener(topics = EVENTS, groupId = EVENTS)
        void onEvent(String event) {
            events.add(event);
        }
    }

    static class Orders {

        static final List<String> DELIVERED = new CopyOnWriteArrayList<>();

        @KafkaListener(topics = ORDERS, groupId = ORDERS)
        @WheelTimeout("50ms")
        public void onOrder(String order) throws InterruptedException {
            DELIVERED.add(order);
            Thread.sleep(order.equals("slow") ? HANG.toMillis() : 0);
        }
    }

    @Import({BrokersOfThisBoot.Kafka.class, Listeners.class, Orders.class})
    static class Application {}

    @Import(BrokersOfThisBoot.Kafka.class)
    static class Transactions {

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

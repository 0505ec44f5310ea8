package dev.timerwheel.boot4.sdks;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.zaxxer.hikari.HikariDataSource;
import com.zaxxer.hikari.HikariPoolMXBean;
import dev.timerwheel.TransactionOutcome;
import dev.timerwheel.WheelTimeout;
import dev.timerwheel.WheelTimeoutException;
import dev.timerwheel.internal.client.Caller;
import dev.timerwheel.internal.client.ClientReach;
import dev.timerwheel.internal.client.ClientSwitch;
import dev.timerwheel.internal.client.aws.LoopbackS3;
import dev.timerwheel.internal.client.kafka.KafkaBroker;
import dev.timerwheel.internal.client.mail.MailServer;
import dev.timerwheel.support.Relay;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.awaitility.core.ConditionFactory;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.ai.chat.client.ChatClient;
import org.springframework.amqp.rabbit.core.RabbitTemplate;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Import;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.kafka.core.KafkaTemplate;
import org.springframework.mail.SimpleMailMessage;
import org.springframework.mail.javamail.JavaMailSender;
import org.springframework.transaction.annotation.Transactional;
import software.amazon.awssdk.core.sync.RequestBody;
import software.amazon.awssdk.services.s3.S3Client;

/** An order service with five peers, each behind a relay, and with the default settings of Timer Wheel. */
@Tag("slow")
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class OrderServiceOnBoot4Test {

    private static final String RABBITMQ_URL = System.getenv("TIMERWHEEL_TEST_RABBITMQ_URL");
    private static final String TOPIC = "placed-orders";
    private static final int POOL_SIZE = 10;

    /** It allows for a busy machine. The clients' own timeouts are 30 s or more. */
    private static final Duration LATEST_ANSWER = Duration.ofSeconds(4);

    private final CloudServer s3 = new CloudServer();
    private final CloudServer model = new CloudServer();
    private final MailServer mail = new MailServer("smtp");
    private final Map<String, Relay> relays = new ConcurrentHashMap<>();
    private ConfigurableApplicationContext application;
    private Orders orders;
    private JdbcTemplate jdbc;

    @BeforeAll
    void start() throws Exception {
        KafkaBroker kafka = KafkaBroker.get();
        kafka.createTopics(TOPIC);
        relays.putAll(Map.of("kafka", kafka.relay(), "aws", s3.relay(), "mail", mail.relay(), "okhttp", model.relay()));
        SpringApplicationBuilder builder = new SpringApplicationBuilder(Shop.class)
                .web(WebApplicationType.NONE)
                .properties(mail.properties())
                .properties(model.properties())
                .properties(
                        "test.with=kafka,ai,openai",
                        "spring.kafka.bootstrap-servers=" + kafka.relayed(),
                        "spring.datasource.hikari.maximum-pool-size=" + POOL_SIZE,
                        "receipts.url=" + s3.url());
        if (RABBITMQ_URL != null) {
            relays.put("rabbit", Relay.to(RABBITMQ_URL));
            builder.properties(
                    "test.with=kafka,ai,openai,amqp,rabbitmq",
                    "spring.rabbitmq.addresses=" + relays.get("rabbit").inPlaceOf(RABBITMQ_URL),
                    "spring.rabbitmq.publisher-confirm-type=simple");
        }
        application = builder.run();
        orders = application.getBean(Orders.class);
        jdbc = application.getBean(JdbcTemplate.class);
        jdbc.execute("create table placed(id varchar(36))");
    }

    @AfterAll
    void stop() {
        try (s3;
                model;
                mail) {
            application.close();
        }
        Optional.ofNullable(relays.get("rabbit")).ifPresent(Relay::close);
    }

    /** The first orders are slow, since they load the clients' classes. */
    @BeforeEach
    void orderIsPlaced() {
        eventually().ignoreExceptions().untilAsserted(() -> {
            Order order = new Order();
            orders.place(order);
            assertThat(isStored(order)).isTrue();
            assertThat(mail.received(order.customer())).isOne();
        });
    }

    @ParameterizedTest
    @ValueSource(strings = {"kafka", "rabbit", "aws", "okhttp", "mail"})
    void answersWhicheverPeerHangs(String peer) {
        assumeTrue(relays.containsKey(peer), "needs .ci/rabbitmq");
        List<Order> failed = new ArrayList<>();
        relays.get(peer).fallSilent();
        try {
            // On a busy machine the limit can pass at an earlier peer, which would prove nothing.
            eventually().until(() -> {
                failed.addAll(placeOneForEachConnection());
                return failed.stream().anyMatch(order -> peer.equals(order.lastPeer));
            });
            HikariPoolMXBean pool = application.getBean(HikariDataSource.class).getHikariPoolMXBean();
            assertThat(pool.getActiveConnections()).isZero();
            eventually().until(() -> pool.getIdleConnections() == POOL_SIZE);
        } finally {
            relays.get(peer).comeBack();
        }
        orderIsPlaced();

        assertThat(failed).allSatisfy(order -> {
            assertThat(isStored(order)).as("stored").isFalse();
            assertThat(mail.received(order.customer())).as("mails").isZero();
        });
    }

    @Test
    void endpointListsEachPeerAsReached() {
        assertThat(new ClientReach(application.getBean(ClientSwitch.class), application.getBeanFactory()).entries())
                .filteredOn(entry -> relays.containsKey(entry.kind()))
                .allMatch(ClientReach.Entry::reached)
                .extracting(ClientReach.Entry::kind)
                .containsAll(relays.keySet());
    }

    private List<Order> placeOneForEachConnection() {
        Caller platform = Caller.all().get(0);
        return Stream.generate(Order::new)
                .limit(POOL_SIZE)
                .map(order -> CompletableFuture.supplyAsync(() -> timeOut(order), platform::start))
                .toList()
                .stream()
                .map(CompletableFuture::join)
                .toList();
    }

    private Order timeOut(Order order) {
        long startNanos = System.nanoTime();
        Throwable thrown = catchThrowable(() -> orders.place(order));
        assertThat(Duration.ofNanos(System.nanoTime() - startNanos)).isLessThan(LATEST_ANSWER);
        assertThat(thrown).isInstanceOfSatisfying(WheelTimeoutException.class, timeout -> {
            if (order.lastPeer != null) {
                assertThat(timeout.getTransactionOutcome()).isEqualTo(TransactionOutcome.ROLLED_BACK);
            }
            if (order.lastPeer != null && !order.lastPeer.equals("kafka")) {
                assertThat(timeout.mayHaveTakenEffect()).as("the event is out").isTrue();
            }
        });
        return order;
    }

    private boolean isStored(Order order) {
        return jdbc.queryForObject("select count(*) > 0 from placed where id = ?", Boolean.class, order.id);
    }

    private static ConditionFactory eventually() {
        return await().pollInSameThread().pollDelay(Duration.ZERO).atMost(Duration.ofSeconds(60));
    }

    static final class Order {

        final String id = UUID.randomUUID().toString();
        volatile String lastPeer;

        String customer() {
            return id + "@shop.test";
        }
    }

    static class Orders {

        private final JdbcTemplate jdbc;
        private final KafkaTemplate<String, String> kafka;
        private final Optional<RabbitTemplate> rabbit;
        private final S3Client s3;
        private final ChatClient chat;
        private final JavaMailSender mails;

        Orders(
                JdbcTemplate jdbc,
                KafkaTemplate<String, String> kafka,
                Optional<RabbitTemplate> rabbit,
                S3Client s3,
                ChatClient.Builder chat,
                JavaMailSender mails) {
            this.jdbc = jdbc;
            this.kafka = kafka;
            this.rabbit = rabbit;
            this.s3 = s3;
            this.chat = chat.build();
            this.mails = mails;
        }

        @WheelTimeout("500ms")
        @Transactional(rollbackFor = Exception.class)
        public void place(Order order) throws Exception {
            jdbc.update("insert into placed values (?)", order.id);

            order.lastPeer = "kafka";
            kafka.send(TOPIC, order.id).get();

            order.lastPeer = "rabbit";
            rabbit.ifPresent(template -> template.invoke(channel -> {
                channel.convertAndSend(TOPIC, order.id);
                return channel.waitForConfirms(60_000);
            }));

            order.lastPeer = "aws";
            s3.putObject(put -> put.bucket("receipts").key(order.id), RequestBody.fromString("Paid"));

            order.lastPeer = "okhttp";
            SimpleMailMessage thanks = new SimpleMailMessage();
            thanks.setText(chat.prompt("Thank the customer").call().content());

            order.lastPeer = "mail";
            thanks.setTo(order.customer());
            mails.send(thanks);
        }
    }

    @EnableAutoConfiguration
    @Import(Orders.class)
    static class Shop {

        @Bean
        S3Client receipts(@Value("${receipts.url}") String url) {
            return LoopbackS3.at(url).build();
        }
    }
}

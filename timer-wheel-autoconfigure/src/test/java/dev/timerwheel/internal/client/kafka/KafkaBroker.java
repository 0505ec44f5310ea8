package dev.timerwheel.internal.client.kafka;

import static org.assertj.core.api.Assertions.assertThat;

import dev.timerwheel.support.Relay;
import java.io.IOException;
import java.io.StringReader;
import java.io.Writer;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Map;
import java.util.Properties;
import kafka.server.KafkaConfig;
import kafka.server.KafkaRaftServer;
import kafka.tools.StorageTool;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.utils.Time;
import org.springframework.util.FileSystemUtils;

/**
 * The one real Kafka broker of this JVM, on loopback. Spring Kafka's embedded broker is the same server, but on Kafka 4 it
 * listens on all interfaces, and it cannot advertise a relay.
 */
public final class KafkaBroker {

    private static KafkaBroker started;

    private final String direct;
    private final Relay relay;

    private KafkaBroker() throws IOException {
        Path directory = Files.createTempDirectory("timer-wheel-kafka");
        Properties settings = new Properties();
        try (ServerSocket first = reserve();
                ServerSocket second = reserve();
                ServerSocket third = reserve()) {
            direct = "127.0.0.1:" + first.getLocalPort();
            relay = Relay.to("127.0.0.1", second.getLocalPort());
            String controller = "127.0.0.1:" + third.getLocalPort();
            settings.put(
                    "listeners",
                    "DIRECT://%s,RELAYED://127.0.0.1:%d,CONTROLLER://%s"
                            .formatted(direct, second.getLocalPort(), controller));
            settings.put("controller.quorum.voters", "1@" + controller);
        }
        settings.put("advertised.listeners", "DIRECT://" + direct + ",RELAYED://" + relayed());
        settings.put("log.dirs", directory.resolve("data").toString());
        settings.load(new StringReader("""
                node.id=1
                process.roles=broker,controller
                listener.security.protocol.map=DIRECT:PLAINTEXT,RELAYED:PLAINTEXT,CONTROLLER:PLAINTEXT
                inter.broker.listener.name=DIRECT
                controller.listener.names=CONTROLLER
                auto.create.topics.enable=false
                group.initial.rebalance.delay.ms=0
                offsets.topic.num.partitions=1
                offsets.topic.replication.factor=1
                transaction.state.log.num.partitions=1
                transaction.state.log.replication.factor=1
                transaction.state.log.min.isr=1
                log.cleaner.enable=false
                num.network.threads=1
                num.io.threads=2
                """));
        Path file = directory.resolve("server.properties");
        try (Writer writer = Files.newBufferedWriter(file)) {
            settings.store(writer, null);
        }
        String[] format = {"format", "--cluster-id=" + Uuid.randomUuid(), "--config", file.toString()};
        assertThat(StorageTool.execute(format, System.out)).isZero();
        KafkaRaftServer server = new KafkaRaftServer(KafkaConfig.fromProps(settings, false), Time.SYSTEM);
        server.startup();
        Runtime.getRuntime().addShutdownHook(new Thread(() -> {
            server.shutdown();
            FileSystemUtils.deleteRecursively(directory.toFile());
        }));
    }

    public static synchronized KafkaBroker get() throws IOException {
        if (started == null) {
            started = new KafkaBroker();
        }
        return started;
    }

    /** Returns the bootstrap address for a client that is to notice no silence. */
    public String direct() {
        return direct;
    }

    /** Returns the bootstrap address for a client all of whose connections pass the {@link #relay}. */
    public String relayed() {
        return "127.0.0.1:" + relay.port();
    }

    public Relay relay() {
        return relay;
    }

    public void createTopics(String... names) throws Exception {
        try (Admin admin = Admin.create(Map.<String, Object>of("bootstrap.servers", direct))) {
            admin.createTopics(Arrays.stream(names)
                            .map(name -> new NewTopic(name, 1, (short) 1))
                            .toList())
                    .all()
                    .get();
        }
    }

    private static ServerSocket reserve() throws IOException {
        return new ServerSocket(0, 1, InetAddress.getLoopbackAddress());
    }
}

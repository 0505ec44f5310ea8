package dev.timerwheel.internal.client.mongo;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.mongodb.MongoCommandException;
import com.mongodb.MongoOperationTimeoutException;
import com.mongodb.client.MongoClient;
import com.mongodb.client.MongoClients;
import com.mongodb.client.MongoCollection;
import com.mongodb.event.CommandListener;
import com.mongodb.event.CommandStartedEvent;
import dev.timerwheel.TimedRun;
import dev.timerwheel.TimeoutMode;
import dev.timerwheel.TimerTemplate;
import dev.timerwheel.internal.client.Caller;
import dev.timerwheel.internal.client.ClientContract;
import dev.timerwheel.internal.client.ClientKind;
import dev.timerwheel.internal.client.ClientSurvey.Client;
import dev.timerwheel.internal.client.StoreApplication;
import dev.timerwheel.support.Relay;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;
import org.bson.Document;
import org.bson.types.ObjectId;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfEnvironmentVariable;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.boot.autoconfigure.data.mongo.MongoDataAutoConfiguration;
import org.springframework.boot.autoconfigure.mongo.MongoAutoConfiguration;
import org.springframework.boot.autoconfigure.mongo.MongoClientSettingsBuilderCustomizer;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.data.mongodb.MongoDatabaseFactory;
import org.springframework.data.mongodb.MongoTransactionManager;
import org.springframework.data.mongodb.core.MongoTemplate;
import org.springframework.data.mongodb.core.query.BasicQuery;
import org.springframework.data.mongodb.core.query.Query;
import org.springframework.data.mongodb.core.query.Update;
import org.springframework.data.mongodb.gridfs.GridFsTemplate;
import org.springframework.transaction.support.TransactionTemplate;

@EnabledIfEnvironmentVariable(named = "TIMERWHEEL_TEST_MONGO_URL", matches = ".+")
class MongoTest extends ClientContract {

    private static final String ROWS = "rows";
    private static final String SLEEP = "sleep(60000) || true";
    private static final int ALREADY_INITIALIZED = 23;

    private ConfigurableApplicationContext context;
    private MongoTemplate mongo;
    private TransactionTemplate transaction;
    private MongoClient observer;
    private Relay relay;

    @BeforeAll
    void start() {
        String url = System.getenv("TIMERWHEEL_TEST_MONGO_URL");
        observer = MongoClients.create(url);
        try {
            observer.getDatabase("admin").runCommand(new Document("replSetInitiate", new Document()));
        } catch (MongoCommandException e) {
            assertThat(e.getErrorCode()).isEqualTo(ALREADY_INITIALIZED);
        }
        eventually()
                .ignoreExceptions()
                .until(() -> observed().deleteMany(new Document()).wasAcknowledged());
        observed().insertMany(List.of(new Document("_id", 1), new Document("_id", 2), new Document("_id", 3)));
        observed().find(new Document("$where", "true")).first(); // starts the server's JavaScript engine
        relay = Relay.to(url);
        context = StoreApplication.start(
                Application.class,
                "spring.data.mongodb.uri=" + relay.inPlaceOf(url) + "&appName=tested&maxPoolSize=" + poolSize());
        mongo = context.getBean(MongoTemplate.class);
        transaction = new TransactionTemplate(new MongoTransactionManager(context.getBean(MongoDatabaseFactory.class)));
    }

    @AfterAll
    void stop() {
        context.close();
        relay.close();
        observer.close();
    }

    @Override
    protected TimerTemplate timers() {
        return context.getBean(TimerTemplate.class);
    }

    @Override
    protected Relay relay() {
        return relay;
    }

    @Override
    protected void quickCall() {
        assertThat(mongo.findById(1, Document.class, ROWS)).isNotNull();
    }

    /** A write, since the server would stop a read by itself when the connection closes. */
    @Override
    protected void hangingCall() {
        mongo.updateFirst(sleeping(), Update.update("written", true), ROWS);
    }

    /** The server keeps no count of operations that have begun, so the driver's listener has to. */
    @Override
    protected long hangingCallsReceived() {
        return context.getBean(Commands.class).hanging.get();
    }

    @Override
    protected long hangingCallsRunning() {
        return operations()
                .filter(operation -> operation.toJson().contains(SLEEP) && operation.getBoolean("active"))
                .count();
    }

    @Override
    protected void assertSettingsApply() {
        Document operations = mongo.getMongoDatabaseFactory()
                .getMongoDatabase("admin")
                .runCommand(new Document("currentOp", 1).append("command.currentOp", 1));
        assertThat(operations.getList("inprog", Document.class))
                .extracting(own -> own.get("appName"))
                .contains("tested");
    }

    /** The driver tells its listeners of a command while it holds the connection. */
    @Override
    protected AutoCloseable exhaustPool() throws InterruptedException {
        Commands commands = context.getBean(Commands.class);
        CountDownLatch release = new CountDownLatch(1);
        commands.release = release;
        List<CompletableFuture<?>> holders = new ArrayList<>();
        for (int i = 0; i < poolSize(); i++) {
            holders.add(CompletableFuture.runAsync(
                    () -> mongo.executeCommand("{ping: 1}"), task -> new Thread(task).start()));
        }
        assertThat(commands.holding.tryAcquire(poolSize(), Caller.PATIENCE.toMillis(), MILLISECONDS))
                .isTrue();
        return () -> {
            release.countDown();
            holders.forEach(CompletableFuture::join);
        };
    }

    @Override
    protected Map<String, TimedRun<?>> otherWaits() {
        MongoCollection<Document> kept = mongo.getCollection(ROWS);
        return Map.of(
                "a query",
                () -> mongo.find(sleeping(), Document.class, ROWS),
                "a collection that was got earlier",
                () -> kept.find(sleeping().getQueryObject()).first(),
                "a cursor's next batch",
                () -> {
                    Query query = new BasicQuery(new Document("$where", "this._id < 3 || " + SLEEP)).cursorBatchSize(1);
                    try (Stream<Document> rows = mongo.stream(query, Document.class, ROWS)) {
                        rows.forEach(row -> {});
                    }
                });
    }

    @ParameterizedTest
    @MethodSource(Caller.ALL)
    void operationOfATransactionIsStoppedAndRolledBack(Caller caller) {
        assertRolledBack(caller, this::hangingCall);
    }

    @ParameterizedTest
    @MethodSource(Caller.ALL)
    void transactionThatReachesItsCommitLateRollsBack(Caller caller) {
        assertRolledBack(caller, ClientContract::awaitDeadline);
    }

    @ParameterizedTest
    @MethodSource(Caller.ALL)
    void transactionAroundTheLimitRefusesALateOperationAndGoesOn(Caller caller) {
        Throwable thrown = caller.thrownBy(() -> transaction.executeWithoutResult(status -> {
            timers().run(HANG, this::quickCall);
            assertThatThrownBy(() -> timers().withMode(caller.mode()).run(LIMIT, () -> {
                awaitDeadline();
                mongo.insert(new Document("_id", "late"), ROWS);
            }));
            quickCall();
        }));
        assertThat(thrown).isNull();
        assertThat(observed().countDocuments(new Document("_id", "late"))).isZero();
    }

    @Test
    void transactionInTimeCommits() {
        timers().run(
                        HANG,
                        () -> transaction.executeWithoutResult(
                                status -> mongo.insert(new Document("_id", "kept"), ROWS)));
        assertThat(observed().deleteOne(new Document("_id", "kept")).getDeletedCount())
                .isOne();
    }

    @Test
    void gridFsWorksInsideALimit() throws IOException {
        GridFsTemplate files = context.getBean(GridFsTemplate.class);
        byte[] read = timers().call(HANG, () -> {
            ObjectId id = files.store(new ByteArrayInputStream(new byte[] {1, 2, 3}), "small");
            return files.getResource(files.findOne(new BasicQuery(new Document("_id", id))))
                    .getContentAsByteArray();
        });
        assertThat(read).containsExactly(1, 2, 3);
    }

    @Test
    void actionOfACooperativeCallIsNotInterrupted() {
        List<Boolean> interrupted = new ArrayList<>();
        new Caller(TimeoutMode.COOPERATIVE, false)
                .timesOut(
                        timers(),
                        LIMIT.multipliedBy(5),
                        () -> mongo.getCollection(ROWS).find().forEach(row -> {
                            awaitDeadline();
                            LockSupport.parkNanos(LIMIT.toNanos());
                            interrupted.add(Thread.currentThread().isInterrupted());
                        }));
        assertThat(interrupted).containsExactly(false);
    }

    @Test
    void shorterTimeoutOfTheApplicationsStays() {
        assertThatThrownBy(() -> timers().run(
                                HANG,
                                () -> mongo.getCollection(ROWS)
                                        .withTimeout(100, MILLISECONDS)
                                        .find(sleeping().getQueryObject())
                                        .first()))
                .isInstanceOf(MongoOperationTimeoutException.class);
    }

    @Test
    void collectionThatWasGotInsideALimitKeepsNoTimeout() {
        MongoCollection<Document> kept = timers().call(Duration.ofSeconds(30), () -> mongo.getCollection(ROWS));
        assertThat(kept.getTimeout(MILLISECONDS)).isNull();
    }

    @Test
    void surveyNamesTheSettingsThatGiveWay() {
        assertThat(StoreApplication.surveyed(context, ClientKind.MONGO))
                .extracting(Client::shortfall)
                .singleElement()
                .asString()
                .contains("socketTimeoutMS");
    }

    private void assertRolledBack(Caller caller, Runnable rest) {
        caller.timesOut(
                timers(),
                LIMIT.multipliedBy(2),
                () -> transaction.executeWithoutResult(status -> {
                    mongo.insert(new Document("_id", "half"), ROWS);
                    rest.run();
                }));
        eventually().until(() -> operations().noneMatch(operation -> operation.containsKey("transaction")));
        assertThat(observed().countDocuments(new Document("_id", "half"))).isZero();
    }

    private Stream<Document> operations() {
        return observer
                .getDatabase("admin")
                .aggregate(List.of(
                        new Document("$currentOp", new Document()),
                        new Document("$match", new Document("appName", "tested"))))
                .into(new ArrayList<>())
                .stream();
    }

    private MongoCollection<Document> observed() {
        return observer.getDatabase("timerwheel").getCollection(ROWS);
    }

    private static Query sleeping() {
        return new BasicQuery(new Document("$where", SLEEP));
    }

    static final class Commands implements CommandListener {

        final AtomicLong hanging = new AtomicLong();
        final Semaphore holding = new Semaphore(0);
        volatile CountDownLatch release = new CountDownLatch(0);

        @Override
        public void commandStarted(CommandStartedEvent event) {
            if (event.getCommandName().equals("update")) {
                hanging.incrementAndGet();
            } else if (event.getCommandName().equals("ping")) {
                holding.release();
                try {
                    release.await();
                } catch (InterruptedException e) {
                    throw new IllegalStateException(e);
                }
            }
        }
    }

    @ImportAutoConfiguration({MongoAutoConfiguration.class, MongoDataAutoConfiguration.class})
    static class Application {

        @Bean
        Commands commands() {
            return new Commands();
        }

        @Bean
        MongoClientSettingsBuilderCustomizer listening(Commands commands) {
            return settings -> settings.addCommandListener(commands);
        }
    }
}

package dev.timerwheel.internal.client.mongo;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.mongodb.ClientSessionOptions;
import com.mongodb.MongoCommandException;
import com.mongodb.MongoOperationTimeoutException;
import com.mongodb.client.ClientSession;
import com.mongodb.client.FindIterable;
import com.mongodb.client.MongoClient;
import com.mongodb.client.MongoClients;
import com.mongodb.client.MongoCollection;
import com.mongodb.client.MongoCursor;
import com.mongodb.event.CommandListener;
import com.mongodb.event.CommandStartedEvent;
import dev.timerwheel.Deadline;
import dev.timerwheel.TimedRun;
import dev.timerwheel.TimeoutMode;
import dev.timerwheel.TimerTemplate;
import dev.timerwheel.TransactionOutcome;
import dev.timerwheel.WheelTimeoutException;
import dev.timerwheel.internal.client.Caller;
import dev.timerwheel.internal.client.ClientContract;
import dev.timerwheel.internal.client.ClientKind;
import dev.timerwheel.internal.client.ClientSurvey.Client;
import dev.timerwheel.internal.client.StoreApplication;
import dev.timerwheel.internal.client.StoresOfThisBoot;
import dev.timerwheel.support.Relay;
import java.io.ByteArrayInputStream;
import java.io.InputStream;
import java.io.OutputStream;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Stream;
import org.bson.Document;
import org.bson.types.ObjectId;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfEnvironmentVariable;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Import;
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
                StoresOfThisBoot.MONGO_URI + "=" + relay.inPlaceOf(url) + "&appName=tested&maxPoolSize=" + poolSize());
        mongo = context.getBean(MongoTemplate.class);
        transaction = new TransactionTemplate(context.getBean(MongoTransactionManager.class));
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

    @Override
    protected boolean hangingCallMayTakeEffect() {
        return true;
    }

    /** Beside the pool, the driver has two for watching the server. */
    @Override
    protected int connectionsKeptFor(int threads) {
        return poolSize() + 2;
    }

    /** The later batch takes longer than the whole limit did. */
    @Override
    protected TimedRun<?> beginWorkThatOutlivesItsCall() {
        Query query = new BasicQuery(new Document("$where", "this._id < 3 || sleep(1000) || true")).cursorBatchSize(1);
        Stream<Document> rows = mongo.stream(query, Document.class, ROWS);
        return () -> {
            try (rows) {
                assertThat(rows).hasSize(3);
            }
        };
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
    @ValueSource(booleans = {false, true})
    void rollbackMayTakeLongerThanWasLeftWhenItsTransactionBegan(boolean byTheDriver) {
        Consumer<MongoTemplate> work = template -> {
            template.insert(new Document("_id", "half"), ROWS);
            awaitDeadline();
            exhaustPoolFor(ROOMY.plus(LIMIT.multipliedBy(2)));
            Deadline.current().orElseThrow().check();
        };
        timeoutAfter(() -> {
            if (byTheDriver) {
                try (ClientSession session = startSession()) {
                    session.withTransaction(() -> {
                        work.accept(mongo.withSession(session));
                        return true;
                    });
                }
            } else {
                transaction.executeWithoutResult(status -> work.accept(mongo));
            }
        });
        assertNothingIsLeftOfTheTransaction();
    }

    @Test
    void silentServerHoldsUpARollbackOnlyForItsGrace() {
        try {
            assertReleased(
                    new Caller(TimeoutMode.COOPERATIVE, false),
                    allowedDelay().plus(ROOMY),
                    () -> transaction.executeWithoutResult(status -> {
                        mongo.insert(new Document("_id", "half"), ROWS);
                        relay.fallSilent();
                        awaitDeadline();
                    }));
        } finally {
            relay.comeBack();
        }
        assertNothingIsLeftOfTheTransaction();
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
    void transactionAroundTheLimitCannotCommitWhatATimedOutCallWrote() {
        assertThatThrownBy(() ->
                        transaction.executeWithoutResult(status -> assertThatThrownBy(() -> timers().run(ROOMY, () -> {
                            mongo.insert(new Document("_id", "debit"), ROWS);
                            awaitDeadline();
                        }))))
                .isInstanceOf(RuntimeException.class);
        assertThat(observed().countDocuments(new Document("_id", "debit"))).isZero();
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
    void downloadThatOutlivesItsCallIsWhole() throws Exception {
        GridFsTemplate files = context.getBean(GridFsTemplate.class);
        int size = 40 << 20;
        ObjectId id = timers().call(HANG, () -> files.store(new ByteArrayInputStream(new byte[size]), "large"));
        Query file = new BasicQuery(new Document("_id", id));
        Duration limit = Duration.ofSeconds(2);
        CompletableFuture<?> over = timers().after(limit.plus(LIMIT));

        try (InputStream download = timers().call(limit, () -> {
            InputStream opened = files.getResource(files.findOne(file)).getInputStream();
            assertThat(opened.read()).isZero();
            return opened;
        })) {
            over.join();
            assertThat(download.transferTo(OutputStream.nullOutputStream())).isEqualTo(size - 1);
        } finally {
            files.delete(file);
        }
    }

    @Test
    void changeStreamAndQueryThatOutliveTheirCallKeepNoTimeout() {
        MongoCollection<Document> rows = mongo.getCollection(ROWS);
        FindIterable<Document> slow =
                timers().call(ROOMY, () -> rows.find(new Document("$where", "sleep(1200) || true")));
        try (MongoCursor<?> changes = timers().call(ROOMY, () -> rows.watch().iterator())) {
            CompletableFuture<?> next = CompletableFuture.supplyAsync(changes::next);
            assertThat(slow.limit(1).into(new ArrayList<>())).hasSize(1);
            observed().updateOne(new Document("_id", 1), new Document("$inc", new Document("version", 1)));
            assertThat(next).succeedsWithin(Caller.PATIENCE);
        }
    }

    @Test
    void readsAreStoppedOnTheServer() {
        otherWaits().forEach((name, read) -> {
            new Caller(TimeoutMode.COOPERATIVE, false).timesOut(timers(), ROOMY, read);
            eventually()
                    .alias(name)
                    .until(() -> operations()
                            .noneMatch(operation -> operation.getBoolean("active")
                                    && operation.toJson().contains(SLEEP)));
        });
    }

    @Test
    void onlyAWriteThatNoRollbackUndoesMayHaveTakenEffect() {
        Runnable write = () -> mongo.save(new Document("_id", 1), "others");
        Function<String, Runnable> aggregate = stage -> () -> mongo.getCollection(ROWS)
                .aggregate(List.of(Document.parse(stage)))
                .iterator()
                .close();

        assertThat(timeoutAfter(this::quickCall).mayHaveTakenEffect()).isFalse();
        assertThat(timeoutAfter(aggregate.apply("{$limit: 1}")).mayHaveTakenEffect())
                .isFalse();
        assertThat(timeoutAfter(aggregate.apply("{$out: 'copy'}")).mayHaveTakenEffect())
                .isTrue();
        assertThat(timeoutAfter(write).mayHaveTakenEffect()).isTrue();
        assertThat(timeoutAfter(() -> transaction.executeWithoutResult(status -> {
                            write.run();
                            status.setRollbackOnly();
                        }))
                        .mayHaveTakenEffect())
                .isFalse();
    }

    @Test
    void commitThatFailsAtTheDeadlineIsInDoubt() {
        try {
            WheelTimeoutException timeout = timeoutAfter(() -> transaction.executeWithoutResult(status -> {
                mongo.save(new Document("_id", 2), "others");
                relay.fallSilent();
            }));
            assertThat(timeout.getTransactionOutcome()).isEqualTo(TransactionOutcome.UNKNOWN);
            assertThat(timeout.mayHaveTakenEffect()).isTrue();
        } finally {
            relay.comeBack();
        }
    }

    @Test
    void transactionThatWasOpenAtTheDeadlineDoesNotCommitAsCleanUp() {
        timeoutAfter(() -> {
            try (ClientSession session = startSession()) {
                session.startTransaction();
                mongo.withSession(session).insert(new Document("_id", "late"), ROWS);
                awaitDeadline();
                assertThatThrownBy(this::quickCall);
                session.commitTransaction();
            }
        });
        assertThat(observed().countDocuments(new Document("_id", "late"))).isZero();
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

    private WheelTimeoutException timeoutAfter(Runnable work) {
        return new Caller(TimeoutMode.COOPERATIVE, false).timesOut(timers(), ROOMY, () -> {
            work.run();
            awaitDeadline();
        });
    }

    private void assertRolledBack(Caller caller, Runnable rest) {
        caller.timesOut(
                timers(),
                ROOMY,
                () -> transaction.executeWithoutResult(status -> {
                    mongo.insert(new Document("_id", "half"), ROWS);
                    rest.run();
                }));
        assertNothingIsLeftOfTheTransaction();
    }

    private void assertNothingIsLeftOfTheTransaction() {
        eventually().until(() -> operations().noneMatch(operation -> operation.containsKey("transaction")));
        assertThat(observed().countDocuments(new Document("_id", "half"))).isZero();
    }

    private ClientSession startSession() {
        return mongo.getMongoDatabaseFactory()
                .getSession(ClientSessionOptions.builder().build());
    }

    private void exhaustPoolFor(Duration duration) {
        try {
            exhaustPool();
        } catch (InterruptedException e) {
            throw new AssertionError(e);
        }
        CompletableFuture.delayedExecutor(duration.toMillis(), MILLISECONDS)
                .execute(context.getBean(Commands.class).release::countDown);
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

    @Import(StoresOfThisBoot.Mongo.class)
    static class Application {

        @Bean
        Commands commands() {
            return new Commands();
        }

        @Bean
        MongoTransactionManager transactionManager(MongoDatabaseFactory databases) {
            return new MongoTransactionManager(databases);
        }
    }
}

package dev.timerwheel.internal.client.grpc;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.timerwheel.Deadline;
import dev.timerwheel.TimedRun;
import dev.timerwheel.TimeoutMode;
import dev.timerwheel.TimerTemplate;
import dev.timerwheel.TimerWheel;
import dev.timerwheel.WheelTimeoutException;
import dev.timerwheel.internal.client.Caller;
import dev.timerwheel.internal.client.ClientContract;
import dev.timerwheel.internal.server.grpc.DeadlineServerInterceptor;
import dev.timerwheel.support.Relay;
import io.grpc.CallOptions;
import io.grpc.Channel;
import io.grpc.ClientInterceptors;
import io.grpc.Context;
import io.grpc.Contexts;
import io.grpc.Grpc;
import io.grpc.InsecureChannelCredentials;
import io.grpc.ManagedChannel;
import io.grpc.MethodDescriptor;
import io.grpc.Server;
import io.grpc.ServerBuilder;
import io.grpc.ServerCall;
import io.grpc.ServerCallHandler;
import io.grpc.ServerServiceDefinition;
import io.grpc.Status;
import io.grpc.stub.ClientCalls;
import io.grpc.stub.ServerCallStreamObserver;
import io.grpc.stub.ServerCalls;
import io.grpc.stub.StreamObserver;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.charset.StandardCharsets;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** The two interceptors, on the gRPC of each line of Boot. */
abstract class GrpcContract extends ClientContract {

    private static final MethodDescriptor<String, String> ASK = MethodDescriptor.newBuilder(new Text(), new Text())
            .setType(MethodDescriptor.MethodType.SERVER_STREAMING)
            .setFullMethodName("Test/Ask")
            .build();

    private final TimerWheel wheel = TimerWheel.builder().build();
    private final AtomicLong received = new AtomicLong();
    private final AtomicLong running = new AtomicLong();
    private final CompletableFuture<Boolean> interruptedAtDeadline = new CompletableFuture<>();
    private Server server;
    private Relay relay;
    private ManagedChannel plain;
    private Channel channel;

    abstract ServerBuilder<?> serverOn(InetSocketAddress address);

    @BeforeAll
    void start() throws IOException {
        server = serverOn(new InetSocketAddress(InetAddress.getByAddress(new byte[] {127, 0, 0, 1}), 0))
                .addService(ServerServiceDefinition.builder("Test")
                        .addMethod(ASK, ServerCalls.asyncServerStreamingCall(this::answer))
                        .build())
                .intercept(new DeadlineServerInterceptor(timers()))
                .build()
                .start();
        relay = Relay.to("127.0.0.1", server.getPort());
        plain = Grpc.newChannelBuilderForAddress("127.0.0.1", relay.port(), InsecureChannelCredentials.create())
                .maxInboundMessageSize(100)
                .build();
        channel = ClientInterceptors.intercept(plain, new DeadlineClientInterceptor(true));
    }

    @AfterAll
    void stop() {
        plain.shutdownNow();
        server.shutdownNow();
        relay.close();
        wheel.close();
    }

    private void answer(String question, StreamObserver<String> answers) {
        switch (question) {
            case "hang" -> {
                running.incrementAndGet();
                received.incrementAndGet();
                ((ServerCallStreamObserver<String>) answers).setOnCancelHandler(running::decrementAndGet);
                return;
            }
            case "first of many" -> {
                answers.onNext("first");
                return;
            }
            case "work" -> {
                awaitDeadline();
                interruptedAtDeadline.complete(Thread.currentThread().isInterrupted());
                Deadline.current().orElseThrow().check();
            }
            case "budget" ->
                answers.onNext(Deadline.current()
                        .map(own -> "" + own.remaining().toMillis())
                        .orElse("none"));
            default -> answers.onNext(question);
        }
        answers.onCompleted();
    }

    @Override
    protected TimerTemplate timers() {
        return new TimerTemplate(wheel);
    }

    @Override
    protected Relay relay() {
        return relay;
    }

    @Override
    protected void quickCall() {
        assertThat(ask(channel, "hello")).isEqualTo("hello");
    }

    @Override
    protected void hangingCall() {
        ask(channel, "hang");
    }

    @Override
    protected boolean hangingCallMayTakeEffect() {
        return true;
    }

    @Override
    protected long hangingCallsReceived() {
        return received.get();
    }

    @Override
    protected long hangingCallsRunning() {
        return running.get();
    }

    @Override
    protected void assertSettingsApply() {
        assertThatThrownBy(() -> ask(channel, "x".repeat(200))).hasMessageContaining("RESOURCE_EXHAUSTED");
    }

    @Override
    protected Map<String, TimedRun<?>> otherWaits() {
        return Map.of(
                "the next message",
                () -> ClientCalls.blockingServerStreamingCall(channel, ASK, CallOptions.DEFAULT, "first of many")
                        .forEachRemaining(answer -> {}));
    }

    @Override
    protected TimedRun<?> hangingCallWiredTwice() {
        return () -> ask(ClientInterceptors.intercept(channel, new DeadlineClientInterceptor(true)), "hang");
    }

    @Test
    void handlerGetsTheEarlierOfTheTwoDeadlines() {
        assertThat(budgetWith(CallOptions.DEFAULT)).isBetween(30_000L, 60_000L);
        assertThat(budgetWith(CallOptions.DEFAULT.withDeadlineAfter(600, SECONDS)))
                .isBetween(30_000L, 60_000L);
        assertThat(budgetWith(CallOptions.DEFAULT.withDeadlineAfter(20, SECONDS)))
                .isBetween(1L, 20_000L);
        assertThat(ask(channel, "budget")).isEqualTo("none");
    }

    @ParameterizedTest
    @MethodSource(Caller.ALL)
    void callIsCancelledEvenIfNoBudgetIsSent(Caller caller) {
        Channel discreet = ClientInterceptors.intercept(plain, new DeadlineClientInterceptor(false));
        assertThat(timers().call(HANG, () -> ask(discreet, "budget"))).isEqualTo("none");
        WheelTimeoutException timeout = caller.timesOut(timers(), LIMIT, () -> ask(discreet, "hang"));
        assertThat(Status.fromThrowable(timeout).getCode()).isIn(Status.Code.DEADLINE_EXCEEDED, Status.Code.CANCELLED);
        eventually().until(() -> running.get() == 0);
    }

    /** The deadline is the server's own here, so that gRPC's cancellation cannot come before our answer. */
    @Test
    void handlerThatIsAnsweredForIsToldOfACancellation() throws Exception {
        CompletableFuture<String> told = new CompletableFuture<>();
        ScheduledExecutorService clock = Executors.newSingleThreadScheduledExecutor();
        ServerCallHandler<String, String> late = (call, headers) -> {
            call.request(1);
            return new ServerCall.Listener<>() {
                @Override
                public void onMessage(String question) {
                    awaitDeadline();
                }

                @Override
                public void onCancel() {
                    told.complete("cancelled");
                }

                @Override
                public void onComplete() {
                    told.complete("completed");
                }
            };
        };
        ServerCallHandler<String, String> limited = (call, headers) -> Contexts.interceptCall(
                Context.current().withDeadlineAfter(1, SECONDS, clock),
                call,
                headers,
                (same, sent) -> new DeadlineServerInterceptor(timers()).interceptCall(same, sent, late));
        Server own = serverOn(new InetSocketAddress(InetAddress.getByAddress(new byte[] {127, 0, 0, 1}), 0))
                .addService(ServerServiceDefinition.builder("Test")
                        .addMethod(ASK, limited)
                        .build())
                .build()
                .start();
        ManagedChannel direct = Grpc.newChannelBuilderForAddress(
                        "127.0.0.1", own.getPort(), InsecureChannelCredentials.create())
                .build();
        try {
            assertThatThrownBy(() -> ask(direct, "anything")).hasMessageContaining("DEADLINE_EXCEEDED");
            assertThat(told).succeedsWithin(Caller.PATIENCE).isEqualTo("cancelled");
        } finally {
            direct.shutdownNow();
            own.shutdownNow();
            clock.shutdownNow();
        }
    }

    @Test
    void safeMethodTakesNoEffect() {
        MethodDescriptor<String, String> safe = ASK.toBuilder().setSafe(true).build();
        WheelTimeoutException timeout = new Caller(TimeoutMode.COOPERATIVE, false)
                .timesOut(
                        timers(),
                        LIMIT,
                        () -> ClientCalls.blockingUnaryCall(channel, safe, CallOptions.DEFAULT, "hang"));
        assertThat(timeout.mayHaveTakenEffect()).isFalse();
    }

    @ParameterizedTest
    @MethodSource(Caller.ALL)
    void cleanUpRunsAfterAStreamThatWasCut(Caller caller) {
        CompletableFuture<String> cleanUp = new CompletableFuture<>();
        caller.timesOut(timers(), LIMIT, () -> {
            try {
                otherWaits().get("the next message").run();
            } finally {
                cleanUp.complete(ask(channel, "released"));
            }
        });
        assertThat(cleanUp).isCompletedWithValue("released");
    }

    @Test
    void callersDeadlineIsCooperativeInTheHandler() {
        assertThatThrownBy(() -> ClientCalls.blockingUnaryCall(
                        plain, ASK, CallOptions.DEFAULT.withDeadlineAfter(500, MILLISECONDS), "work"))
                .hasMessageContaining("DEADLINE_EXCEEDED");
        assertThat(interruptedAtDeadline).succeedsWithin(Caller.PATIENCE).isEqualTo(false);
    }

    @Test
    void listenerRunsInTheCallersContext() {
        CompletableFuture<Context> seen = new CompletableFuture<>();
        timers().run(
                        HANG,
                        () -> ClientCalls.asyncUnaryCall(
                                channel.newCall(ASK, CallOptions.DEFAULT), "hello", new StreamObserver<>() {
                                    @Override
                                    public void onNext(String answer) {}

                                    @Override
                                    public void onError(Throwable failure) {
                                        seen.completeExceptionally(failure);
                                    }

                                    @Override
                                    public void onCompleted() {
                                        seen.complete(Context.current());
                                    }
                                }));
        assertThat(seen).succeedsWithin(Caller.PATIENCE).isSameAs(Context.ROOT);
    }

    private long budgetWith(CallOptions options) {
        return Long.parseLong(
                timers().call(HANG, () -> ClientCalls.blockingUnaryCall(channel, ASK, options, "budget")));
    }

    private static String ask(Channel through, String question) {
        return ClientCalls.blockingUnaryCall(through, ASK, CallOptions.DEFAULT, question);
    }

    private static final class Text implements MethodDescriptor.Marshaller<String> {

        @Override
        public InputStream stream(String text) {
            return new ByteArrayInputStream(text.getBytes(StandardCharsets.UTF_8));
        }

        @Override
        public String parse(InputStream bytes) {
            try {
                return new String(bytes.readAllBytes(), StandardCharsets.UTF_8);
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }
    }
}

package dev.timerwheel.internal.client.aws;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.assertj.core.api.Assertions.tuple;
import static org.mockito.Mockito.mock;
import static software.amazon.awssdk.http.SdkHttpConfigurationOption.CONNECTION_ACQUIRE_TIMEOUT;
import static software.amazon.awssdk.http.SdkHttpConfigurationOption.MAX_CONNECTIONS;
import static software.amazon.awssdk.http.SdkHttpConfigurationOption.READ_TIMEOUT;

import dev.timerwheel.TimedRun;
import dev.timerwheel.TimedScope;
import dev.timerwheel.TimerTemplate;
import dev.timerwheel.internal.client.Caller;
import dev.timerwheel.internal.client.ClientContract;
import dev.timerwheel.internal.client.ClientKind;
import dev.timerwheel.internal.client.ClientSurvey.Client;
import dev.timerwheel.internal.client.StoreApplication;
import dev.timerwheel.internal.client.http.OtherService;
import dev.timerwheel.support.Relay;
import java.io.IOException;
import java.io.InputStream;
import java.util.List;
import java.util.Map;
import java.util.ServiceLoader;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import software.amazon.awssdk.auth.credentials.AwsBasicCredentials;
import software.amazon.awssdk.auth.credentials.AwsCredentialsProvider;
import software.amazon.awssdk.awscore.retry.AwsRetryStrategy;
import software.amazon.awssdk.core.ResponseInputStream;
import software.amazon.awssdk.core.exception.ApiCallAttemptTimeoutException;
import software.amazon.awssdk.core.exception.ApiCallTimeoutException;
import software.amazon.awssdk.core.sync.RequestBody;
import software.amazon.awssdk.endpoints.Endpoint;
import software.amazon.awssdk.endpoints.EndpointUrl;
import software.amazon.awssdk.http.SdkHttpClient;
import software.amazon.awssdk.http.SdkHttpService;
import software.amazon.awssdk.retries.api.BackoffStrategy;
import software.amazon.awssdk.services.s3.S3AsyncClient;
import software.amazon.awssdk.services.s3.S3Client;
import software.amazon.awssdk.services.s3.S3ClientBuilder;
import software.amazon.awssdk.services.s3.model.GetObjectResponse;
import software.amazon.awssdk.utils.AttributeMap;

/** S3's client, on Apache's HTTP client 4 under Boot 3 and on 5 under Boot 4. A key is a path of {@link OtherService}. */
@Tag("slow")
class AwsTest extends ClientContract {

    private static final String BUCKET = "receipts";

    private final OtherService service = new OtherService();
    private final Relay relay = Relay.to(service.url());
    private ConfigurableApplicationContext application;
    private S3Client s3;

    @BeforeAll
    void start() {
        application = StoreApplication.start(
                Clients.class, "relayed=" + relay.inPlaceOf(service.url()), "direct=" + service.url());
        s3 = application.getBean("s3", S3Client.class);
        quickCall();
    }

    @AfterAll
    void stop() throws IOException {
        try (service;
                relay) {
            application.close();
        }
    }

    @Override
    protected boolean isOnApache5() {
        return application.getBean(SdkHttpClient.class).clientName().startsWith("Apache5");
    }

    @Test
    void readTakesNoEffect() {
        assertThat(Caller.all()
                        .get(0)
                        .timesOut(timers(), LIMIT, () -> get("hang"))
                        .mayHaveTakenEffect())
                .isFalse();
    }

    @ParameterizedTest
    @MethodSource(Caller.ALL)
    void uploadThatNobodyReadsIsStopped(Caller caller) {
        RequestBody large = RequestBody.fromBytes(new byte[16 << 20]);
        S3Client direct = application.getBean("direct", S3Client.class);
        caller.timesOut(
                timers(),
                LIMIT.multipliedBy(5),
                () -> direct.putObject(put -> put.bucket(BUCKET).key("deaf"), large));
    }

    @Test
    void shorterTimeoutsOfTheClientAndOfTheRequestStay() {
        S3Client hasty = application.getBean("hasty", S3Client.class);
        assertThatThrownBy(() -> timers().run(HANG, () -> delete(hasty, "hang")))
                .isInstanceOf(ApiCallTimeoutException.class);

        S3Client direct = application.getBean("direct", S3Client.class);
        assertThatThrownBy(() -> timers().run(
                                HANG,
                                () -> direct.deleteObject(delete -> delete.bucket(BUCKET)
                                        .key("hang")
                                        .overrideConfiguration(own -> own.apiCallAttemptTimeout(LIMIT)))))
                .isInstanceOf(ApiCallAttemptTimeoutException.class);
    }

    @ParameterizedTest
    @MethodSource(Caller.ALL)
    void requestWhoseCredentialsComeLateIsNotSent(Caller caller) {
        long before = hangingCallsReceived();
        AwsCredentialsProvider slow = () -> {
            timers().after(LIMIT.multipliedBy(4)).join();
            return AwsBasicCredentials.create("test", "test");
        };
        caller.timesOut(
                timers(),
                LIMIT,
                () -> s3.deleteObject(delete ->
                        delete.bucket(BUCKET).key("hang").overrideConfiguration(own -> own.credentialsProvider(slow))));
        quickCall();
        assertThat(hangingCallsReceived()).isEqualTo(before);
    }

    @Test
    void forkThatIsCancelledLongBeforeItsDeadlineLeavesItsBackOff() {
        long before = service.received("/busy");
        CompletableFuture<Throwable> thrown = new CompletableFuture<>();
        try (TimedScope scope = timers().scope(HANG)) {
            scope.fork(() -> thrown.complete(catchThrowable(() -> get("busy"))));
            eventually().until(() -> service.received("/busy") > before);
        }
        assertThat(thrown).succeedsWithin(Caller.PATIENCE).isNotNull();
        assertThat(service.received("/busy")).isEqualTo(before + 1);
    }

    @ParameterizedTest
    @ValueSource(strings = {"hang", "half"})
    void forkThatIsCancelledLongBeforeItsDeadlineHangsUp(String key) {
        long before = service.received("/" + key);
        CompletableFuture<Throwable> thrown = new CompletableFuture<>();
        try (TimedScope scope = timers().scope(HANG)) {
            scope.fork(() -> thrown.complete(catchThrowable(() -> get(key))));
            eventually().until(() -> service.received("/" + key) > before);
        }

        assertThat(thrown).succeedsWithin(Caller.PATIENCE).isNotNull();
        eventually().until(() -> service.stalled() == 0);
        assertThat(service.received("/" + key)).isEqualTo(before + 1);
    }

    @Test
    void endpointTellsWhichClientsAreReached() {
        assertThat(StoreApplication.surveyed(application, ClientKind.AWS))
                .extracting(Client::bean, Client::reached)
                .containsExactlyInAnyOrder(
                        tuple("s3", true),
                        tuple("direct", true),
                        tuple("hasty", true),
                        tuple("asynchronous", false),
                        tuple("mocked", false));
        assertThat(s3.serviceName()).isEqualTo("s3");
        assertThat(List.of(s3)).contains(application.getBean("s3", S3Client.class));
    }

    @Override
    protected TimerTemplate timers() {
        return application.getBean(TimerTemplate.class);
    }

    @Override
    protected Relay relay() {
        return relay;
    }

    @Override
    protected void quickCall() {
        assertThat(get("quick")).isEqualTo("ok");
    }

    @Override
    protected void hangingCall() {
        delete(s3, "hang");
    }

    @Override
    protected boolean hangingCallMayTakeEffect() {
        return true;
    }

    @Override
    protected long hangingCallsReceived() {
        return service.received("/hang");
    }

    @Override
    protected long hangingCallsRunning() {
        return service.stalled();
    }

    @Override
    protected void assertSettingsApply() {
        assertThat(s3.getObjectAsBytes(get -> get.bucket(BUCKET)
                                .key("header")
                                .overrideConfiguration(own ->
                                        own.putHeader("X-Tenant", "7").putRawQueryParameter("X-Tenant", (String) null)))
                        .asUtf8String())
                .isEqualTo("[7]");
    }

    @Override
    protected TimedRun<?> beginWorkThatOutlivesItsCall() {
        InputStream body = open("held");
        return () -> {
            try (body) {
                service.finishHeld();
                assertThat(body).hasContent("held");
            }
        };
    }

    @Override
    protected AutoCloseable exhaustPool() {
        List<ResponseInputStream<?>> downloads = List.of(open("half"), open("half"));
        return () -> downloads.forEach(ResponseInputStream::abort);
    }

    @Override
    protected Map<String, TimedRun<?>> otherWaits() {
        return Map.of(
                "a back-off", () -> get("busy"),
                "a body that never ends", () -> get("drip"),
                "a page",
                        () -> s3.listObjectsV2Paginator(list -> list.bucket("hang"))
                                .forEach(page -> {}),
                "a download",
                        () -> {
                            try (InputStream body = open("half")) {
                                body.readAllBytes();
                            }
                        },
                "the closing of a download", () -> open("half").close());
    }

    private String get(String key) {
        return s3.getObjectAsBytes(get -> get.bucket(BUCKET).key(key)).asUtf8String();
    }

    private ResponseInputStream<GetObjectResponse> open(String key) {
        return s3.getObject(get -> get.bucket(BUCKET).key(key));
    }

    private static Object delete(S3Client client, String key) {
        return client.deleteObject(delete -> delete.bucket(BUCKET).key(key));
    }

    static class Clients {

        @Bean
        SdkHttpClient pool() {
            return ServiceLoader.load(SdkHttpService.class)
                    .findFirst()
                    .orElseThrow()
                    .createHttpClientBuilder()
                    .buildWithDefaults(AttributeMap.builder()
                            .put(MAX_CONNECTIONS, 2)
                            .put(READ_TIMEOUT, HANG)
                            .put(CONNECTION_ACQUIRE_TIMEOUT, HANG)
                            .build());
        }

        @Bean
        S3Client s3(@Value("${relayed}") String url, SdkHttpClient pool) {
            return at(url).httpClient(pool)
                    .overrideConfiguration(own -> own.retryStrategy(AwsRetryStrategy.standardRetryStrategy().toBuilder()
                            .circuitBreakerEnabled(false)
                            .backoffStrategy(BackoffStrategy.fixedDelayWithoutJitter(HANG))
                            .build()))
                    .build();
        }

        @Bean
        S3Client direct(@Value("${direct}") String url) {
            return at(url).overrideConfiguration(own -> own.retryStrategy(AwsRetryStrategy.doNotRetry()))
                    .build();
        }

        @Bean
        S3Client hasty(@Value("${direct}") String url) {
            return at(url).overrideConfiguration(own -> own.apiCallTimeout(LIMIT))
                    .build();
        }

        @Bean
        S3AsyncClient asynchronous() {
            return mock(S3AsyncClient.class);
        }

        @Bean
        S3Client mocked() {
            return mock(S3Client.class);
        }

        /** Leaves the usual bucket out of the path, and sends an upload without asking first. */
        private static S3ClientBuilder at(String url) {
            return LoopbackS3.at(url)
                    .serviceConfiguration(own -> own.expectContinueEnabled(false))
                    .endpointProvider(request -> CompletableFuture.completedFuture(Endpoint.builder()
                            .endpointUrl(EndpointUrl.fromString(
                                    BUCKET.equals(request.bucket()) ? url : url + "/" + request.bucket()))
                            .build()));
        }
    }
}

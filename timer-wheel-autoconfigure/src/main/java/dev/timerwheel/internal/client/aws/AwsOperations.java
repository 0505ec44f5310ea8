package dev.timerwheel.internal.client.aws;

import dev.timerwheel.Deadline;
import dev.timerwheel.Wait;
import dev.timerwheel.internal.client.Forwarder;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Method;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ClassUtils;
import software.amazon.awssdk.awscore.AwsRequest;
import software.amazon.awssdk.awscore.AwsRequestOverrideConfiguration;
import software.amazon.awssdk.core.SdkClient;
import software.amazon.awssdk.core.client.config.ClientOverrideConfiguration;
import software.amazon.awssdk.core.sync.RequestBody;
import software.amazon.awssdk.core.sync.ResponseTransformer;

/**
 * Gives each request the time that is left as its {@code apiCallTimeout}. The SDK then aborts the request itself, whichever
 * HTTP client it has, and does not retry it. Thread-safe.
 */
final class AwsOperations extends Forwarder<SdkClient> {

    /** By name, since most services send every operation as a POST. */
    private static final Pattern READ = Pattern.compile("(get|head|list|describe|query|scan|batchGet|transactGet).*");

    /** The SDK's timer aborts nothing if it fires just as a request is being prepared, so the attempt's follows it. */
    private static final Duration SECOND_ABORT = Duration.ofMillis(250);

    /** A stream that has only an idle limit has centuries left, and a cancelled timer may stay queued until it is due. */
    private static final Duration LONGEST = Duration.ofDays(1);

    private final ClientOverrideConfiguration own;

    AwsOperations(SdkClient client) {
        super(client);
        this.own = client.serviceClientConfiguration().overrideConfiguration();
    }

    @Override
    protected @Nullable Object handle(Method method, @Nullable Object[] arguments) throws Throwable {
        // Short forms and paginators are default methods, which then come back to the proxy with a whole request.
        if (ClassUtils.getMostSpecificMethod(method, target.getClass()).isDefault()) {
            return InvocationHandler.invokeDefault(self(), method, arguments);
        }
        if (arguments.length == 0 || !(arguments[0] instanceof AwsRequest request)) {
            return forward(method, arguments);
        }
        try (Wait wait = Deadline.waitFor("aws")) {
            boolean uploads = arguments.length > 1 && arguments[1] instanceof RequestBody;
            wait.operation(uploads ? List.of(request, arguments[1]) : request);
            // Held, since the SDK's timer interrupts too, which the deadline would take for a stranger's interrupt.
            return wait.holdInterrupt().<@Nullable Object, Exception>call(() -> {
                if (!READ.matcher(method.getName()).matches()) {
                    wait.mayTakeEffect();
                }
                return wait.isTimed() ? sendTimed(wait, method, request, arguments) : forward(method, arguments);
            });
        }
    }

    private @Nullable Object sendTimed(Wait wait, Method method, AwsRequest request, @Nullable Object[] arguments)
            throws Exception {
        wait.budget()
                .filter(left -> left.compareTo(LONGEST) < 0)
                .ifPresent(left -> arguments[0] = bounded(request, left.plusMillis(1)));
        if (arguments[arguments.length - 1] instanceof ResponseTransformer<?, ?> transformer
                && transformer.needsConnectionLeftOpen()) {
            arguments[arguments.length - 1] = new Download<>(transformer);
        }
        // For what the timer misses: the time before it starts, and work that is cancelled before its deadline.
        wait.onExpiry(Thread.currentThread()::interrupt);
        try (wait) {
            return AbortingHttpClient.stoppedBy(wait, () -> forward(method, arguments));
        } finally {
            if (wait.wasStopped()) {
                Thread.interrupted();
            }
        }
    }

    private AwsRequest bounded(AwsRequest request, Duration left) {
        AwsRequestOverrideConfiguration.Builder given = request.overrideConfiguration()
                .map(AwsRequestOverrideConfiguration::toBuilder)
                .orElseGet(AwsRequestOverrideConfiguration::builder);
        given.apiCallTimeout(least(given.apiCallTimeout(), own.apiCallTimeout(), left));
        given.apiCallAttemptTimeout(
                least(given.apiCallAttemptTimeout(), own.apiCallAttemptTimeout(), left.plus(SECOND_ABORT)));
        return request.toBuilder().overrideConfiguration(given.build()).build();
    }

    /** A request's own timeout replaces its client's. */
    private static Duration least(@Nullable Duration ofRequest, Optional<Duration> ofClient, Duration ours) {
        return Optional.ofNullable(ofRequest)
                .or(() -> ofClient)
                .filter(given -> given.compareTo(ours) < 0)
                .orElse(ours);
    }
}

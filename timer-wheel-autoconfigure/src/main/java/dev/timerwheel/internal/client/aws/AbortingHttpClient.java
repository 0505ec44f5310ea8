package dev.timerwheel.internal.client.aws;

import dev.timerwheel.TimedCall;
import dev.timerwheel.Wait;
import java.lang.reflect.Field;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ReflectionUtils;
import software.amazon.awssdk.core.SdkClient;
import software.amazon.awssdk.core.client.config.SdkClientConfiguration;
import software.amazon.awssdk.core.client.config.SdkClientOption;
import software.amazon.awssdk.http.ExecutableHttpRequest;
import software.amazon.awssdk.http.HttpExecuteRequest;
import software.amazon.awssdk.http.SdkHttpClient;

/** Aborts the request of work that is cancelled before its deadline, which the SDK's timer cannot know of. */
record AbortingHttpClient(SdkHttpClient own) implements SdkHttpClient {

    /** The wait of the operation that this thread is in. */
    private static final ThreadLocal<@Nullable Wait> CURRENT = new ThreadLocal<>();

    /** The SDK's public way is a plugin on each request, which would build all the client's settings anew each time. */
    static void install(SdkClient client) {
        Field field = settingsOf(client);
        if (field != null) {
            SdkClientConfiguration settings =
                    (SdkClientConfiguration) Objects.requireNonNull(ReflectionUtils.getField(field, client));
            SdkHttpClient aborting = new AbortingHttpClient(settings.option(SdkClientOption.SYNC_HTTP_CLIENT));
            ReflectionUtils.setField(
                    field,
                    client,
                    settings.toBuilder()
                            .option(SdkClientOption.SYNC_HTTP_CLIENT, aborting)
                            .build());
        }
    }

    /** False for a client that only delegates, as S3's does with cross-region access. */
    static boolean fits(SdkClient client) {
        return settingsOf(client) != null;
    }

    /** Runs an operation, whose requests the wait then aborts. */
    static @Nullable Object stoppedBy(Wait wait, TimedCall<@Nullable Object, Exception> operation) throws Exception {
        Wait outer = CURRENT.get(); // an operation may fetch its credentials through another
        CURRENT.set(wait);
        try {
            return operation.call();
        } finally {
            CURRENT.set(outer);
        }
    }

    @Override
    public ExecutableHttpRequest prepareRequest(HttpExecuteRequest request) {
        ExecutableHttpRequest prepared = own.prepareRequest(request);
        Wait wait = CURRENT.get();
        if (wait != null) {
            wait.onExpiry(prepared::abort);
        }
        return prepared;
    }

    @Override
    public String clientName() {
        return own.clientName();
    }

    @Override
    public void close() {
        own.close();
    }

    private static @Nullable Field settingsOf(SdkClient client) {
        Field field = ReflectionUtils.findField(client.getClass(), null, SdkClientConfiguration.class);
        return field != null && field.trySetAccessible() ? field : null;
    }
}

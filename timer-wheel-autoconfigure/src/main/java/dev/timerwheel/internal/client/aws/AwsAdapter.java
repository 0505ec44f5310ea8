package dev.timerwheel.internal.client.aws;

import dev.timerwheel.internal.client.ClientAdapter;
import dev.timerwheel.internal.client.ClientKind;
import dev.timerwheel.internal.client.ConditionalOnClient;
import dev.timerwheel.internal.client.UnreachableException;
import java.lang.reflect.Modifier;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.util.ClassUtils;
import software.amazon.awssdk.core.SdkClient;

/** Puts an {@link AwsOperations} in front of each blocking client that the SDK has built. */
@ConditionalOnClass(name = "software.amazon.awssdk.awscore.AwsClient")
@ConditionalOnClient(ClientKind.AWS)
public final class AwsAdapter extends ClientAdapter<SdkClient> {

    AwsAdapter() {
        super(ClientKind.AWS, SdkClient.class);
    }

    @Override
    protected Object adapt(SdkClient client) {
        Class<?> type = client.getClass();
        Class<?>[] interfaces = ClassUtils.getAllInterfaces(client);
        if (Arrays.stream(interfaces).anyMatch(service -> service.getName().endsWith("AsyncClient"))) {
            throw new UnreachableException("It is asynchronous. Give it an apiCallTimeout");
        }
        // The SDK's classes are internal, so only their interfaces need to stay. A mock's class is not final.
        if (!type.getName().startsWith("software.amazon.awssdk.") || !Modifier.isFinal(type.getModifiers())) {
            throw new UnreachableException("The SDK has not built it. Make the client that it wraps a bean too");
        }
        AbortingHttpClient.install(client);
        return new AwsOperations(client).proxy(interfaces);
    }

    @Override
    protected @Nullable String shortfall(SdkClient client) {
        return AbortingHttpClient.fits(client)
                ? null
                : "If its work is cancelled early, as a scope's may be, a platform thread waits on until the deadline";
    }
}

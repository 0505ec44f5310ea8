package dev.timerwheel.internal.client.elasticsearch;

import dev.timerwheel.Deadline;
import dev.timerwheel.Wait;
import dev.timerwheel.internal.Classes;
import dev.timerwheel.internal.client.Callbacks;
import dev.timerwheel.internal.client.ClientAdapter;
import dev.timerwheel.internal.client.ClientKind;
import dev.timerwheel.internal.client.HttpMethods;
import dev.timerwheel.internal.client.SameClassProxy;
import java.lang.reflect.Method;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.BeanWrapperImpl;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/**
 * Elasticsearch's low-level clients take an interrupt for a failure of the node, and avoid it for a minute or more. So under a
 * limit a request is sent asynchronously, and cancelled. The two clients have the same methods but no common type.
 */
final class ElasticsearchAdapter extends ClientAdapter<Object> {

    /** The reads that are sent as a POST. */
    private static final Pattern READ = Pattern.compile("(.*/)?_(m?search|count|mget|field_caps|explain)(/.*)?");

    private final @Nullable String shortfall;

    @SuppressWarnings("unchecked")
    ElasticsearchAdapter(String type, @Nullable String shortfall) {
        super(ClientKind.ELASTICSEARCH, (Class<Object>) Classes.load(type));
        this.shortfall = shortfall;
    }

    @Override
    protected @Nullable String shortfall(Object client) {
        return shortfall;
    }

    @Override
    protected Object adapt(Object client) {
        Method sendAsync = ClassUtils.getMethod(client.getClass(), "performRequestAsync", (Class<?>[]) null);
        return SameClassProxy.of(client, call -> {
            if (!call.getMethod().getName().equals("performRequest")) {
                return call.proceed();
            }
            Object request = Objects.requireNonNull(call.getArguments()[0]);
            try (Wait wait = Deadline.waitFor("elasticsearch").forceInterrupt()) {
                return wait.<@Nullable Object, Exception>call(() -> {
                    if (wait.isTimed() && writes(request)) {
                        wait.mayTakeEffect();
                    }
                    return wait.isLimited() ? exchange(client, sendAsync, request) : SameClassProxy.proceed(call);
                });
            }
        });
    }

    private static Object exchange(Object client, Method sendAsync, Object request) throws Exception {
        CompletableFuture<Object> answer = new CompletableFuture<>();
        Object listener = Callbacks.of(sendAsync.getParameterTypes()[1], answer::complete);
        Object running = ReflectionUtils.invokeMethod(sendAsync, client, request, listener);
        try {
            Object outcome = answer.get();
            if (outcome instanceof Exception failure) {
                throw failure;
            }
            return outcome;
        } catch (InterruptedException e) {
            sendAsync.getReturnType().getMethod("cancel").invoke(running);
            Thread.currentThread().interrupt();
            throw new IllegalStateException("Interrupted while waiting for Elasticsearch", e);
        }
    }

    private static boolean writes(Object request) {
        BeanWrapperImpl properties = new BeanWrapperImpl(request);
        return HttpMethods.mayTakeEffect(String.valueOf(properties.getPropertyValue("method")))
                && !READ.matcher(String.valueOf(properties.getPropertyValue("endpoint")))
                        .matches();
    }
}

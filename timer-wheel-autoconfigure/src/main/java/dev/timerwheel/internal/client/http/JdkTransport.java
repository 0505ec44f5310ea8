package dev.timerwheel.internal.client.http;

import dev.timerwheel.Wait;
import dev.timerwheel.internal.client.JdkClientProxy;
import java.io.Closeable;
import java.io.IOException;
import java.net.http.HttpClient;
import java.net.http.HttpResponse;
import java.util.concurrent.CompletableFuture;
import org.springframework.aop.support.AopUtils;
import org.springframework.cglib.proxy.Factory;
import org.springframework.cglib.proxy.InvocationHandler;
import org.springframework.http.client.ClientHttpResponse;

/** The JDK's client is stopped through its future. An interrupt would lose a response that arrives with it. */
final class JdkTransport extends HookedTransport<HttpClient> {

    private final Factory proxies = JdkClientProxy.factory();

    JdkTransport() {
        super("JdkClientHttpRequest", "httpClient", HttpClient.class);
    }

    @Override
    ClientHttpResponse send(DeadlineRequest request, Wait wait, HttpClient client) throws IOException {
        InvocationHandler watchFuture = (proxy, method, arguments) -> {
            Object result = AopUtils.invokeJoinpointUsingReflection(client, method, arguments);
            if (result instanceof CompletableFuture<?> response) {
                wait.onExpiry(() -> stop(response));
            }
            return result;
        };
        field.set(request.own, (HttpClient) proxies.newInstance(watchFuture));
        return new DeadlineResponse(request.send(wait), wait);
    }

    private static void stop(CompletableFuture<?> response) throws IOException {
        response.cancel(true);
        if (response.isDone()
                && !response.isCompletedExceptionally()
                && ((HttpResponse<?>) response.join()).body() instanceof Closeable body) {
            body.close();
        }
    }
}

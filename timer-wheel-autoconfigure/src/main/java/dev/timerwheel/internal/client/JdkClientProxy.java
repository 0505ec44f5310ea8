package dev.timerwheel.internal.client;

import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse.BodyHandler;
import java.util.function.Consumer;
import org.springframework.aop.support.AopUtils;
import org.springframework.cglib.proxy.Enhancer;
import org.springframework.cglib.proxy.Factory;
import org.springframework.cglib.proxy.InvocationHandler;

/** Makes stand-ins for the JDK's client, whose requests can be stopped. Thread-safe. */
public final class JdkClientProxy {

    /** Generating their class is slow, so take this at start-up. */
    public static final JdkClientProxy FACTORY = new JdkClientProxy();

    private final Factory proxies;

    private JdkClientProxy() {
        Enhancer enhancer = new Enhancer();
        enhancer.setSuperclass(Base.class);
        enhancer.setContextClass(Base.class);
        enhancer.setCallback((InvocationHandler) (proxy, method, arguments) -> proxy);
        this.proxies = (Factory) enhancer.create();
    }

    /** Returns a client that sends through the given one, and tells of each request. */
    @SuppressWarnings("FutureReturnValueIgnored") // a proxy returns it as an Object
    public HttpClient around(HttpClient client, Consumer<JdkResponseFuture<?>> onSent) {
        return (HttpClient) proxies.newInstance((InvocationHandler) (proxy, method, arguments) -> {
            if (!method.getName().equals("sendAsync") || arguments.length != 2) {
                return AopUtils.invokeJoinpointUsingReflection(client, method, arguments);
            }
            JdkResponseFuture<?> response =
                    JdkResponseFuture.send(client, (HttpRequest) arguments[0], (BodyHandler<?>) arguments[1]);
            onSent.accept(response);
            return response;
        });
    }

    /** No proxy can be defined in the JDK's own package. */
    abstract static class Base extends HttpClient {}
}

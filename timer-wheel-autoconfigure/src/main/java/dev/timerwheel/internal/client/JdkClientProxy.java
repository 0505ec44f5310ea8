package dev.timerwheel.internal.client;

import java.net.http.HttpClient;
import org.springframework.cglib.proxy.Enhancer;
import org.springframework.cglib.proxy.Factory;
import org.springframework.cglib.proxy.InvocationHandler;

/** Stands in for the JDK's client for one request. No proxy can be defined in the JDK's own package. */
public abstract class JdkClientProxy extends HttpClient {

    JdkClientProxy() {}

    /** Generates the class of the proxies, which is slow, so keep the result. */
    public static Factory factory() {
        Enhancer enhancer = new Enhancer();
        enhancer.setSuperclass(JdkClientProxy.class);
        enhancer.setContextClass(JdkClientProxy.class);
        enhancer.setCallback((InvocationHandler) (proxy, method, arguments) -> proxy);
        return (Factory) enhancer.create();
    }
}

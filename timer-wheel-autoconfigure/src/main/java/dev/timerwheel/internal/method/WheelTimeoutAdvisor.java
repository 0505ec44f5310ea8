package dev.timerwheel.internal.method;

import java.lang.reflect.Method;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.framework.Advised;
import org.springframework.aop.support.StaticMethodMatcherPointcutAdvisor;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.util.ClassUtils;

/**
 * Makes Spring's auto-proxy creator give each annotated bean a proxy, early enough for circular references and
 * for post-processors that register listeners. It only holds a place: {@link WheelTimeoutPostProcessor} replaces it.
 *
 * <p>As the post-processor that follows the proxy creator, it also notes that proxy, which later ones may hide, and
 * shows them the {@link EarlyProxies}.
 */
@SuppressWarnings("serial") // never serialized
final class WheelTimeoutAdvisor extends StaticMethodMatcherPointcutAdvisor implements BeanPostProcessor {

    private static final Log LOG = LogFactory.getLog(WheelTimeoutAdvisor.class);

    final EarlyProxies earlyProxies = new EarlyProxies();

    private final Map<Class<?>, List<AnnotatedMethod>> byType = new ConcurrentHashMap<>();
    private final Map<Map.Entry<Thread, String>, Advised> proxies = new ConcurrentHashMap<>();
    private final Set<Method> reported = ConcurrentHashMap.newKeySet();

    WheelTimeoutAdvisor() {
        setAdvice((MethodInterceptor) this::warnUnguarded);
        setClassFilter(type -> !methodsOf(type).isEmpty());
        setOrder(HIGHEST_PRECEDENCE + 1);
    }

    @Override
    public boolean matches(Method method, Class<?> targetClass) {
        return methodsOf(targetClass).stream().anyMatch(annotated -> annotated.isReachedBy(method));
    }

    @Override
    public Object postProcessAfterInitialization(Object bean, String beanName) {
        Object shown = bean;
        Advised early = earlyProxies.proxyOf(bean, beanName);
        if (early != null) {
            // The post-processors may add advice now, so ours is placed anew after them.
            AdviceChain.uninstall(early, this);
            shown = early;
        }
        if (shown instanceof Advised proxy && proxy.indexOf(this) >= 0) {
            proxies.put(creation(beanName), proxy);
        }
        return shown;
    }

    /** Returns, once, the proxy that was made for the bean which this thread has created under that name. */
    @Nullable
    Advised takeProxy(String beanName) {
        return proxies.remove(creation(beanName));
    }

    List<AnnotatedMethod> methodsOf(Class<?> type) {
        return byType.computeIfAbsent(ClassUtils.getUserClass(type), AnnotatedMethod::allOf);
    }

    private @Nullable Object warnUnguarded(MethodInvocation invocation) throws Throwable {
        if (reported.add(invocation.getMethod())) {
            LOG.warn("@WheelTimeout on " + ClassUtils.getQualifiedMethodName(invocation.getMethod())
                    + " was called without its limit: a BeanPostProcessor has used the bean while post-processors"
                    + " were being created, or before the bean was complete.");
        }
        return invocation.proceed();
    }

    /**
     * Threads may create prototypes of one name at the same time. The key is no record of ours, because Java 17 keeps the
     * class of the last record that was compared, and with it our class loader.
     */
    private static Map.Entry<Thread, String> creation(String beanName) {
        return Map.entry(Thread.currentThread(), beanName);
    }
}

package dev.timerwheel.aspect;

import dev.timerwheel.TimerWheel;
import java.lang.reflect.Modifier;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.config.AopConfigUtils;
import org.springframework.aop.framework.ProxyConfig;
import org.springframework.beans.factory.FactoryBean;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.beans.factory.config.SmartInstantiationAwareBeanPostProcessor;
import org.springframework.core.env.Environment;
import org.springframework.util.ClassUtils;
import org.springframework.util.function.SingletonSupplier;

/**
 * Internal. Checks each bean's {@code @WheelTimeout} methods and puts their advice into its proxy. It has no order, so
 * it runs after the post-processors of {@code @Async}, {@code @Retryable} and the like, and sees their advice.
 */
public final class WheelTimeoutPostProcessor
        implements SmartInstantiationAwareBeanPostProcessor, SmartInitializingSingleton {

    private static final Log LOG = LogFactory.getLog(WheelTimeoutPostProcessor.class);

    private final WheelTimeoutAdvisor marker;
    private final ConfigurableListableBeanFactory beans;
    private final Supplier<TimerWheel> wheel;
    private final LimitReader limits;
    private final Map<Class<?>, List<TimedMethod>> byType = new ConcurrentHashMap<>();

    private volatile boolean started;

    public WheelTimeoutPostProcessor(
            WheelTimeoutAdvisor marker, ConfigurableListableBeanFactory beans, Environment environment) {
        this.marker = marker;
        this.beans = beans;
        this.wheel = SingletonSupplier.of(() -> beans.getBean(TimerWheel.class))::obtain;
        this.limits = new LimitReader(environment, beans::resolveEmbeddedValue);
    }

    /** Checks before the proxy is made, which for a final class fails with a message that names no annotation. */
    @Override
    public Object postProcessBeforeInitialization(Object bean, String beanName) {
        methodsOf(bean.getClass());
        return bean;
    }

    @Override
    public Object getEarlyBeanReference(Object bean, String beanName) {
        advise(bean, beanName);
        return bean;
    }

    @Override
    public Object postProcessAfterInitialization(Object bean, String beanName) {
        advise(bean, beanName);
        return bean;
    }

    @Override
    public void afterSingletonsInstantiated() {
        for (String name : beans.getBeanDefinitionNames()) {
            Object singleton = beans.getSingleton(name);
            if (singleton != null && !(singleton instanceof FactoryBean)) {
                // Another post-processor may have needed it before this one was in place.
                advise(singleton, name);
            } else if (!beans.getMergedBeanDefinition(name).isAbstract()) {
                foresee(beans.getType(name, false));
            }
        }
        started = true;
        byType.values().forEach(methods -> methods.forEach(TimedMethod::declare));
        for (String property : limits.unusedProperties()) {
            LOG.warn("The property " + property + " has no effect: no @WheelTimeout has that name. "
                    + "A name is SimpleClassName.method, unless the annotation gives another.");
        }
    }

    /** Returns the timed methods of all classes that are known so far. */
    List<TimedMethod> methods() {
        return byType.values().stream().flatMap(List::stream).toList();
    }

    LimitReader limits() {
        return limits;
    }

    private void advise(Object bean, String beanName) {
        Object proxy = marker.takeProxy(beanName);
        AdviceChain chain = AdviceChain.of(bean, marker);
        if (chain == null && proxy != null) {
            // Another post-processor has wrapped the proxy in something that we cannot look through.
            chain = AdviceChain.of(proxy, marker);
        }
        if (chain != null) {
            chain.install(methodsOf(chain.beanType()));
        }
    }

    /** Lets the mistakes of a lazy, scoped or prototype bean stop start-up too, if its class is known. */
    private void foresee(@Nullable Class<?> type) {
        if (type == null) {
            return;
        }
        if (Modifier.isAbstract(type.getModifiers()) || AnnotatedMethod.isGenerated(type)) {
            marker.methodsOf(type).forEach(limits::reserve);
        } else {
            methodsOf(type);
        }
    }

    private List<TimedMethod> methodsOf(Class<?> type) {
        List<AnnotatedMethod> annotated = marker.methodsOf(type);
        if (annotated.isEmpty()) {
            return List.of();
        }
        Class<?> key = ClassUtils.getUserClass(type);
        List<TimedMethod> known = byType.get(key);
        if (known != null) {
            return known;
        }
        List<TimedMethod> methods = annotated.stream()
                .map(method -> TimedMethod.of(method, limits.read(method), wheel))
                .toList();
        if (willBeSubclassed(key)) {
            annotated.forEach(AnnotatedMethod::requireOpen);
        }
        byType.put(key, methods);
        if (started) {
            methods.forEach(TimedMethod::declare);
        }
        return methods;
    }

    private boolean willBeSubclassed(Class<?> type) {
        return !AnnotatedMethod.isGenerated(type)
                && (ClassUtils.getAllInterfacesForClass(type).length == 0
                        || beans.getBean(AopConfigUtils.AUTO_PROXY_CREATOR_BEAN_NAME, ProxyConfig.class)
                                .isProxyTargetClass());
    }
}

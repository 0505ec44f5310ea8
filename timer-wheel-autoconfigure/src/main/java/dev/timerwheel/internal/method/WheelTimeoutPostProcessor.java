package dev.timerwheel.internal.method;

import dev.timerwheel.TimerWheel;
import dev.timerwheel.internal.limits.Limits;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.config.AopConfigUtils;
import org.springframework.aop.framework.Advised;
import org.springframework.aop.framework.AopInfrastructureBean;
import org.springframework.aop.framework.ProxyConfig;
import org.springframework.beans.factory.FactoryBean;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.beans.factory.config.SmartInstantiationAwareBeanPostProcessor;
import org.springframework.beans.factory.support.AbstractBeanDefinition;
import org.springframework.core.env.Environment;
import org.springframework.util.ClassUtils;
import org.springframework.util.function.SingletonSupplier;

/**
 * Checks each bean's {@code @WheelTimeout} methods and puts their advice into its proxy. It has no order, so
 * it runs after the post-processors of {@code @Async}, {@code @Retryable} and the like, and sees their advice.
 */
final class WheelTimeoutPostProcessor implements SmartInstantiationAwareBeanPostProcessor, SmartInitializingSingleton {

    private final WheelTimeoutAdvisor marker;
    private final ConfigurableListableBeanFactory beans;
    private final Supplier<TimerWheel> wheel;
    private final Limits limits;
    private final Map<Class<?>, List<TimedMethod>> byType = new ConcurrentHashMap<>();
    private final WaitingAdvice waiting;
    private final Bypasses bypasses = new Bypasses();

    /** The beans that have got their limits, and the factory beans whose products will. */
    private final Set<String> seen = ConcurrentHashMap.newKeySet();

    private final boolean testSlice;

    WheelTimeoutPostProcessor(
            WheelTimeoutAdvisor marker, ConfigurableListableBeanFactory beans, Limits limits, Environment environment) {
        this.marker = marker;
        this.beans = beans;
        this.wheel = SingletonSupplier.of(() -> beans.getBean(TimerWheel.class))::obtain;
        this.limits = limits;
        this.waiting = new WaitingAdvice(wheel, beans);
        this.testSlice = "false".equals(environment.getProperty("spring.boot.enableautoconfiguration"));
    }

    /** Checks before the proxy is made, which for a final class fails with a message that names no annotation. */
    @Override
    public Object postProcessBeforeInitialization(Object bean, String beanName) {
        for (TimedMethod timed : methodsOf(bean.getClass())) {
            bypasses.checkLifecycle(timed.annotated, definitionOf(beanName));
        }
        if (bean instanceof FactoryBean) {
            seen.add(beanName);
        }
        return bean;
    }

    @Override
    public Object getEarlyBeanReference(Object bean, String beanName) {
        List<TimedMethod> methods = advise(bean, beanName);
        if (!methods.isEmpty() && bean instanceof Advised proxy) {
            Method obstacle = EarlyProxies.findUnproxiedMethod(
                    proxy, methods.get(0).annotated.beanType());
            if (obstacle == null) {
                marker.earlyProxies.note(beanName, proxy, beans);
            } else {
                methods.forEach(timed -> bypasses.checkRegistered(timed.annotated, obstacle));
            }
        }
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
                checkUncreated(beans.getType(name, false));
            }
        }
        for (String name : beans.getSingletonNames()) {
            if (!seen.contains(name)) {
                checkProxied(name);
            }
        }
        // A test slice has the application's properties, but only some of its beans.
        if (!testSlice) {
            limits.warnOfUnusedProperties();
        }
    }

    /** Returns the methods that have got their limits now. */
    private List<TimedMethod> advise(Object bean, String beanName) {
        Object proxy = marker.takeProxy(beanName);
        AdviceChain chain = AdviceChain.of(bean, marker);
        if (chain == null && proxy != null) {
            // Another post-processor has wrapped the proxy in something that we cannot look through.
            chain = AdviceChain.of(proxy, marker);
        }
        List<TimedMethod> methods = chain == null ? List.of() : methodsOf(chain.beanType());
        if (chain != null) {
            chain.install(methods, beans);
            seen.add(beanName);
        }
        if (chain != null || bean instanceof Advised) {
            waiting.install(chain != null ? chain.outermost() : bean, methods);
        }
        return methods;
    }

    /** Warns of a singleton with timed methods that no post-processor of ours has seen. */
    private void checkProxied(String name) {
        Object bean = beans.getSingleton(name);
        if (bean instanceof FactoryBean<?> factory && factory.isSingleton()) {
            // A product that nothing has asked for yet will pass the post-processors when it is made.
            bean = beans.getDependentBeans(name).length > 0 ? beans.getBean(name) : null;
        }
        if (bean != null && !(bean instanceof AopInfrastructureBean) && !AdviceChain.isInstalledIn(bean)) {
            bypasses.reportUnproxied(bean, name, marker.methodsOf(bean.getClass()));
        }
    }

    private @Nullable AbstractBeanDefinition definitionOf(String name) {
        return beans.containsBeanDefinition(name)
                        && beans.getMergedBeanDefinition(name) instanceof AbstractBeanDefinition definition
                ? definition
                : null;
    }

    /** Lets the mistakes of a lazy, scoped or prototype bean stop start-up too, if its class is known. */
    private void checkUncreated(@Nullable Class<?> type) {
        if (type == null) {
            return;
        }
        if (Modifier.isAbstract(type.getModifiers()) || AnnotatedMethod.isGenerated(type)) {
            marker.methodsOf(type)
                    .forEach(method -> limits.reserve(MethodLimit.nameOf(method, beans::resolveEmbeddedValue)));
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
                .map(method ->
                        TimedMethod.of(method, new MethodLimit(method, limits, beans::resolveEmbeddedValue), wheel))
                .toList();
        if (willBeSubclassed(key)) {
            annotated.forEach(AnnotatedMethod::requireOpen);
        }
        annotated.forEach(bypasses::checkSelfCalls);
        byType.put(key, methods);
        return methods;
    }

    private boolean willBeSubclassed(Class<?> type) {
        return !AnnotatedMethod.isGenerated(type)
                && (ClassUtils.getAllInterfacesForClass(type).length == 0
                        || beans.getBean(AopConfigUtils.AUTO_PROXY_CREATOR_BEAN_NAME, ProxyConfig.class)
                                .isProxyTargetClass());
    }
}

package dev.timerwheel.internal.cleanup;

import java.lang.reflect.Modifier;
import java.lang.reflect.Proxy;
import java.util.Arrays;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.springframework.aop.framework.AbstractAdvisingBeanPostProcessor;
import org.springframework.aop.support.DefaultPointcutAdvisor;
import org.springframework.beans.DirectFieldAccessor;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/**
 * Internal. Gives the beans of ShedLock and Spring Integration that hand out locks the {@link LockRelease} advice. Each
 * keeps its class, so it can be injected as before.
 */
@SuppressWarnings("serial") // its base class is serializable, but no post-processor is ever serialized
public final class LockPostProcessor extends AbstractAdvisingBeanPostProcessor {

    private static final Log LOG = LogFactory.getLog(LockPostProcessor.class);

    private static final String TASK_EXECUTOR = "net.javacrumbs.shedlock.core.DefaultLockingTaskExecutor";
    private static final Set<String> SOURCES = Set.of(
            "net.javacrumbs.shedlock.core.LockProvider",
            "org.springframework.integration.support.locks.LockRegistry",
            "org.springframework.integration.jdbc.lock.LockRepository");

    /** These hold their locks in memory or, for Redis, release them on a thread of their own. */
    private static final Set<String> UNHARMED = Set.of(
            "org.springframework.integration.support.locks.DefaultLockRegistry",
            "org.springframework.integration.support.locks.PassThruLockRegistry",
            "org.springframework.integration.redis.util.RedisLockRegistry");

    private final LockRelease release = new LockRelease();
    private final Map<String, Object> advisedEarly = new ConcurrentHashMap<>();

    public LockPostProcessor() {
        advisor = new DefaultPointcutAdvisor(release);
        setBeforeExistingAdvisors(true);
        setProxyTargetClass(true);
    }

    /** Spring refuses to start if a bean in a circular reference is wrapped any later. */
    @Override
    public Object getEarlyBeanReference(Object bean, String beanName) {
        if (!isSource(bean.getClass())) {
            return bean;
        }
        advisedEarly.put(beanName, bean);
        return super.postProcessAfterInitialization(bean, beanName);
    }

    @Override
    public Object postProcessAfterInitialization(Object bean, String beanName) {
        if (bean.getClass().getName().equals(TASK_EXECUTOR)) {
            // Its provider is often made in place, and so is no bean.
            DirectFieldAccessor fields = new DirectFieldAccessor(bean);
            Object provider = Objects.requireNonNull(fields.getPropertyValue("lockProvider"));
            fields.setPropertyValue("lockProvider", release.advise(provider));
        }
        if (!isSource(bean.getClass()) || advisedEarly.remove(beanName) != null) {
            return bean;
        }
        if (!isOpen(ClassUtils.getUserClass(bean))) {
            LOG.warn("A timeout may keep the bean '" + beanName + "' from releasing a lock: no proxy can extend "
                    + bean.getClass().getName() + ". Remove 'final' from the class and its methods, or unlock in "
                    + "Deadline.detached.");
        }
        return super.postProcessAfterInitialization(bean, beanName);
    }

    @Override
    protected boolean isEligible(Class<?> type) {
        return isSource(type) && isOpen(ClassUtils.getUserClass(type));
    }

    private static boolean isSource(Class<?> type) {
        return !UNHARMED.contains(type.getName())
                && ClassUtils.getAllInterfacesForClassAsSet(type).stream().anyMatch(LockPostProcessor::extendsSource);
    }

    private static boolean extendsSource(Class<?> type) {
        return SOURCES.contains(type.getName())
                || Arrays.stream(type.getInterfaces()).anyMatch(LockPostProcessor::extendsSource);
    }

    /** Returns whether a proxy can stand in for the class wherever it is used. */
    private static boolean isOpen(Class<?> type) {
        if (type.isInterface() || ClassUtils.isLambdaClass(type) || Proxy.isProxyClass(type)) {
            return true;
        }
        return !Modifier.isFinal(type.getModifiers())
                && !type.isSealed()
                && Arrays.stream(type.getDeclaredConstructors())
                        .anyMatch(constructor -> !Modifier.isPrivate(constructor.getModifiers()))
                && Arrays.stream(type.getMethods())
                        .filter(ReflectionUtils.USER_DECLARED_METHODS::matches)
                        .noneMatch(method ->
                                Modifier.isFinal(method.getModifiers()) && !Modifier.isStatic(method.getModifiers()));
    }
}

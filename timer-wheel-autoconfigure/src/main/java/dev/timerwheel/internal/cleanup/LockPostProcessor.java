package dev.timerwheel.internal.cleanup;

import dev.timerwheel.internal.Classes;
import dev.timerwheel.internal.client.PrivateField;
import dev.timerwheel.internal.client.SameClassProxy;
import dev.timerwheel.internal.client.UnreachableException;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.commons.logging.LogFactory;
import org.springframework.beans.factory.config.SmartInstantiationAwareBeanPostProcessor;

/** Gives the {@link LockRelease} advice to the beans of ShedLock, Spring Integration and Spring Batch that hold locks. */
final class LockPostProcessor implements SmartInstantiationAwareBeanPostProcessor {

    private static final Set<String> SOURCES = Set.of(
            "net.javacrumbs.shedlock.core.LockProvider",
            "org.springframework.integration.support.locks.LockRegistry",
            "org.springframework.integration.jdbc.lock.LockRepository",
            "org.springframework.batch.core.repository.JobRepository");

    /** These keep their state in memory, or in Redis, whose adapter knows an unlock when it sees one. */
    private static final Set<String> NEED_NO_ADVICE = Set.of(
            "org.springframework.integration.support.locks.DefaultLockRegistry",
            "org.springframework.integration.support.locks.PassThruLockRegistry",
            "org.springframework.integration.redis.util.RedisLockRegistry",
            "org.springframework.batch.core.repository.support.ResourcelessJobRepository");

    /** A task executor's provider is often made in place, and so is no bean. */
    private static final PrivateField<Object> PROVIDER =
            new PrivateField<>("net.javacrumbs.shedlock.core.DefaultLockingTaskExecutor", "lockProvider", Object.class);

    private final LockRelease release = new LockRelease();
    private final Set<String> advisedEarly = ConcurrentHashMap.newKeySet();

    /** Spring refuses to start if a bean in a circular reference is wrapped any later. */
    @Override
    public Object getEarlyBeanReference(Object bean, String name) {
        Object advised = postProcessAfterInitialization(bean, name);
        advisedEarly.add(name);
        return advised;
    }

    @Override
    public Object postProcessAfterInitialization(Object bean, String name) {
        if (advisedEarly.remove(name)) {
            return bean;
        }
        Object provider = PROVIDER.get(bean);
        if (provider != null) {
            PROVIDER.set(bean, release.advise(provider));
        }
        if (NEED_NO_ADVICE.contains(bean.getClass().getName())
                || SOURCES.stream().noneMatch(source -> Classes.isA(bean.getClass(), source))) {
            return bean;
        }
        try {
            return SameClassProxy.of(bean, release);
        } catch (UnreachableException e) {
            LogFactory.getLog(LockPostProcessor.class)
                    .warn("A timeout may keep the bean '" + name + "' from releasing a lock. " + e.getMessage());
            return bean;
        }
    }
}

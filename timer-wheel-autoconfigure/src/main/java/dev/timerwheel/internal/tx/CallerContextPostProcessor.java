package dev.timerwheel.internal.tx;

import dev.timerwheel.TimerWheel;
import dev.timerwheel.internal.WheelInternals;
import dev.timerwheel.internal.context.SpringCallerContext;
import java.util.Arrays;
import java.util.List;
import java.util.function.Supplier;
import org.springframework.aop.framework.Advised;
import org.springframework.aop.framework.AopProxyUtils;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.core.task.TaskDecorator;
import org.springframework.util.function.SingletonSupplier;

/** Internal. Introduces every {@link TimerWheel} and transaction manager to the application, before anyone uses them. */
public final class CallerContextPostProcessor implements BeanPostProcessor {

    private final SpringCallerContext application;

    /** @param limitsCommit whether the JDBC adapter is on */
    public CallerContextPostProcessor(ObjectProvider<TaskDecorator> decorators, boolean limitsCommit) {
        Supplier<List<TaskDecorator>> all =
                SingletonSupplier.of(() -> decorators.orderedStream().toList())::obtain;
        this.application = new SpringCallerContext(all, Transactions::isActive, limitsCommit);
    }

    @Override
    public Object postProcessBeforeInitialization(Object bean, String beanName) {
        if (Transactions.PRESENT) {
            TransactionWatch.attach(bean, application);
        }
        return bean;
    }

    @Override
    public Object postProcessAfterInitialization(Object bean, String beanName) {
        if (Transactions.PRESENT) {
            Participants.attach(bean);
            // A repository has an interceptor of its own, which is no bean.
            for (Object layer = bean; layer instanceof Advised proxy; layer = AopProxyUtils.getSingletonTarget(layer)) {
                Arrays.stream(proxy.getAdvisors()).forEach(advisor -> Participants.attach(advisor.getAdvice()));
            }
        }
        if (bean instanceof TimerWheel wheel) {
            WheelInternals.of(wheel).guard().callerContext(application);
        }
        return bean;
    }
}

package dev.timerwheel.internal.reactor;

import dev.timerwheel.Deadline;
import io.micrometer.context.ContextRegistry;
import org.springframework.beans.factory.DisposableBean;
import org.springframework.beans.factory.config.BeanFactoryPostProcessor;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import reactor.core.publisher.Hooks;
import reactor.core.scheduler.Schedulers;

/** Keeps our global hooks from before the first bean until the last context closes, since they hold our class loader. */
@ConditionalOnClass(name = "reactor.core.publisher.Mono")
public final class ReactorHooks implements BeanFactoryPostProcessor, DisposableBean {

    private static final String KEY = ReactorHooks.class.getName();

    private static int contexts; // guarded by this class's monitor

    public ReactorHooks() {
        countContexts(1);
    }

    @Override
    public void postProcessBeanFactory(ConfigurableListableBeanFactory beans) {}

    @Override
    public void destroy() {
        countContexts(-1);
    }

    private static synchronized void countContexts(int change) {
        contexts += change;
        if (contexts > 0) {
            ContextRegistry.getInstance().registerThreadLocalAccessor(new DeadlineAccessor());
            Schedulers.onScheduleHook(KEY, DeadlineAccessor::carry);
            Hooks.onLastOperator(KEY, CallContext::followWaitingCaller);
        } else {
            ContextRegistry.getInstance().removeThreadLocalAccessor(Deadline.class);
            Schedulers.resetOnScheduleHook(KEY);
            Hooks.resetOnLastOperator(KEY);
        }
    }
}

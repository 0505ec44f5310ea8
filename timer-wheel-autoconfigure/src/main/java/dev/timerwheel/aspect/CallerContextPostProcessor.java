package dev.timerwheel.aspect;

import dev.timerwheel.TimerWheel;
import dev.timerwheel.WheelInternals;
import org.springframework.beans.factory.config.BeanPostProcessor;

/** Internal. Teaches every {@link TimerWheel} bean about Spring's transactions and the MDC, before anyone can use it. */
public final class CallerContextPostProcessor implements BeanPostProcessor {

    public CallerContextPostProcessor() {}

    @Override
    public Object postProcessAfterInitialization(Object bean, String beanName) {
        if (bean instanceof TimerWheel wheel) {
            WheelInternals.of(wheel).guard().callerContext(SpringCallerContext.INSTANCE);
        }
        return bean;
    }
}

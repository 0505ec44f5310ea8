package dev.timerwheel.internal.limits;

import dev.timerwheel.TimerWheel;
import dev.timerwheel.internal.Classes;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.beans.factory.config.BeanDefinition;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.context.ApplicationContext;
import org.springframework.context.ApplicationEvent;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Role;
import org.springframework.context.event.ContextRefreshedEvent;
import org.springframework.context.event.SmartApplicationListener;

/** Provides {@link Limits}, and tells it of wheels, of start-up and of Spring Cloud's refresh. */
@Configuration(proxyBeanMethods = false)
public class LimitsConfiguration {

    // Spelled out, so that an application without Spring Cloud never loads the class.
    private static final String ENVIRONMENT_CHANGE =
            "org.springframework.cloud.context.environment.EnvironmentChangeEvent";

    @Bean
    @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
    static Limits timerWheelLimits(ApplicationContext context) {
        return new Limits(context.getEnvironment(), () -> context.getBean(TimerWheel.class));
    }

    @Bean
    @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
    static ContextListener timerWheelLimitsListener(Limits limits, ApplicationContext context) {
        return new ContextListener(limits, context);
    }

    record ContextListener(Limits limits, ApplicationContext context)
            implements BeanPostProcessor, SmartInitializingSingleton, SmartApplicationListener {

        @Override
        public Object postProcessAfterInitialization(Object bean, String beanName) {
            if (bean instanceof TimerWheel wheel) {
                limits.add(wheel);
            }
            return bean;
        }

        @Override
        public void afterSingletonsInstantiated() {
            limits.publish();
        }

        @Override
        public boolean supportsEventType(Class<? extends ApplicationEvent> type) {
            return ContextRefreshedEvent.class.isAssignableFrom(type) || Classes.isA(type, ENVIRONMENT_CHANGE);
        }

        @Override
        public void onApplicationEvent(ApplicationEvent event) {
            if (!(event instanceof ContextRefreshedEvent)) {
                limits.refresh();
            } else if (context.equals(event.getSource())) {
                // A child context, such as a Feign client's, may be ready while ours has yet to declare its names.
                limits.applyNameLists();
                SwallowedKeys.warnOf(context.getEnvironment());
            }
        }
    }
}

package dev.timerwheel.internal;

import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import org.springframework.context.annotation.Conditional;

/**
 * Matches when a boolean property is on. Unlike {@code @ConditionalOnProperty} it binds the value, so {@code yes},
 * {@code on} and {@code "true "} mean true, and a typo stops start-up instead of silently turning the timeouts off.
 */
@Retention(RetentionPolicy.RUNTIME)
@Target({ElementType.TYPE, ElementType.METHOD})
@Conditional(OnSwitchCondition.class)
public @interface ConditionalOnSwitch {

    /** The property's full name. */
    String value();

    boolean byDefault() default false;
}

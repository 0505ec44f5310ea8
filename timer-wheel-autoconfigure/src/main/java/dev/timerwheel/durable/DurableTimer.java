package dev.timerwheel.durable;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/**
 * Marks the method of a bean that {@link DurableTimers} of this name call: {@code void expire(String key)}. It is called
 * through the bean's proxy, so its advice applies. If it throws, it is retried with a growing delay. If it is
 * {@code @Transactional} on the timers' database, the timer's removal commits with it, so its effect happens once.
 */
@Target({ElementType.METHOD, ElementType.ANNOTATION_TYPE})
@Retention(RetentionPolicy.RUNTIME)
@Documented
public @interface DurableTimer {

    /** The name, which is stored with each timer: up to 100 ASCII letters, digits and {@code . _ - : /}. */
    String value();

    /** Names that this timer had before. Timers that are stored under them fire, move and cancel as its own. */
    String[] formerly() default {};
}

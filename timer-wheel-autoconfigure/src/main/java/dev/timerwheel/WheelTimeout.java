package dev.timerwheel;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Inherited;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/**
 * Limits how long a method of a Spring bean may take. At the limit the work is stopped and the caller gets a
 * {@link WheelTimeoutException}, or the fallback's answer. A timeout does not mean that nothing happened.
 *
 * <p>It may stand on a method, a class, an interface or another annotation; a method's own wins. The limit is applied
 * by the bean's proxy, so a call through {@code this} is not guarded: use {@link TimerTemplate#call} there.
 */
@Documented
@Inherited
@Retention(RetentionPolicy.RUNTIME)
@Target({ElementType.METHOD, ElementType.TYPE})
public @interface WheelTimeout {

    /**
     * The limit: {@code "250ms"}, {@code "2s"}, {@code "1m30s"}, {@code "PT2S"} or {@code "${placeholder}"}. A bare
     * number is milliseconds. The property {@code timer-wheel.timeouts.limit.<name>} overrides it.
     */
    String value() default "";

    /** By default {@code SimpleClassName.method}. Methods of one name share overrides and meters. */
    String name() default "";

    /**
     * A method of the same bean that answers when this limit expires. It takes the same parameters, optionally followed
     * by the {@link WheelTimeoutException}, and may have any visibility.
     */
    String fallback() default "";

    /** The property {@code timer-wheel.timeouts.mode.<name>} overrides it. */
    TimeoutMode mode() default TimeoutMode.INTERRUPT;

    /** For streams only: the longest gap between elements while there is demand. */
    String idle() default "";
}

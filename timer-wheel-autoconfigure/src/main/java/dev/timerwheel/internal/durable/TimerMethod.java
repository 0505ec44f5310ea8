package dev.timerwheel.internal.durable;

import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.List;
import java.util.regex.Pattern;
import org.springframework.aop.support.AopUtils;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.scheduling.annotation.Async;
import org.springframework.util.ReflectionUtils;

/**
 * A {@link DurableTimer} method whose shape has been checked.
 *
 * @param names its name, and then its former names
 */
record TimerMethod(List<String> names, String beanName, Method method) {

    // Names are written into SQL as literals, so that each database can plan for them. No character here needs quoting.
    static final Pattern NAME = Pattern.compile("[A-Za-z0-9._:/-]{1,100}");
    static final String NAME_ADVICE = "Use 1 to 100 ASCII letters, digits and . _ - : /";

    TimerMethod {
        for (String name : names) {
            if (!NAME.matcher(name).matches()) {
                throw mistake(method, "has the name '" + name + "'. " + NAME_ADVICE);
            }
        }
        if (method.getReturnType() != void.class
                || !List.of(method.getParameterTypes()).equals(List.of(String.class))
                || Modifier.isStatic(method.getModifiers())
                || Modifier.isPrivate(method.getModifiers())) {
            throw mistake(
                    method,
                    "has the wrong shape. Declare it neither static nor private, as: void " + method.getName()
                            + "(String key)");
        }
        if (AnnotatedElementUtils.hasAnnotation(method, Async.class)
                || AnnotatedElementUtils.hasAnnotation(method.getDeclaringClass(), Async.class)) {
            throw mistake(
                    method,
                    "is @Async, so its timer would be removed before it had run. Remove @Async: durable timers have"
                            + " threads of their own.");
        }
    }

    String name() {
        return names.get(0);
    }

    /** Returns the method to call on this bean, such that the bean's advice applies. */
    Method on(Object bean) {
        if (AopUtils.isCglibProxy(bean) && Modifier.isFinal(method.getModifiers())) {
            throw mistake(method, "is final, so the bean's proxy cannot pass the call on. Remove final.");
        }
        try {
            Method callable = AopUtils.selectInvocableMethod(method, bean.getClass());
            ReflectionUtils.makeAccessible(callable);
            return callable;
        } catch (IllegalStateException e) {
            throw new IllegalStateException(
                    "@DurableTimer on " + this + " is not part of the bean's proxy. Declare the method in one of the"
                            + " bean's interfaces, or set spring.aop.proxy-target-class=true.",
                    e);
        }
    }

    @Override
    public String toString() {
        return describe(method);
    }

    private static IllegalStateException mistake(Method method, String problem) {
        return new IllegalStateException("@DurableTimer on " + describe(method) + " " + problem);
    }

    private static String describe(Method method) {
        return method.getDeclaringClass().getSimpleName() + "." + method.getName();
    }
}

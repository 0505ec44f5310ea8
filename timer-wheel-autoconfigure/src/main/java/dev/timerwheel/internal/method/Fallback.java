package dev.timerwheel.internal.method;

import dev.timerwheel.WheelTimeout;
import dev.timerwheel.WheelTimeoutException;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.framework.AopProxyUtils;
import org.springframework.aop.support.AopUtils;
import org.springframework.core.KotlinDetector;
import org.springframework.core.ResolvableType;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/** The method that answers in place of one that ran out of time. */
final class Fallback {

    private final Method method;
    private final int sharedParameters;
    private final boolean takesException;

    private Fallback(Method method, int sharedParameters) {
        this.method = method;
        this.sharedParameters = sharedParameters;
        this.takesException = parameterCount(method) > sharedParameters;
    }

    /** Returns the one method that fits, or null if the annotation names none. */
    static @Nullable Fallback of(AnnotatedMethod timed) {
        String name = timed.annotation().fallback().strip();
        if (name.isEmpty()) {
            return null;
        }
        String names = "names the fallback '" + name + "', but ";
        List<Method> fitting = candidates(timed).stream()
                .filter(candidate -> takesArguments(candidate, timed))
                .toList();
        if (fitting.isEmpty()) {
            throw timed.mistake(names + "no such method fits", declarations(timed, name));
        }
        if (fitting.size() > 1) {
            throw timed.mistake(
                    names + "more than one method fits: "
                            + fitting.stream().map(Fallback::signature).sorted().collect(Collectors.joining(" and ")),
                    "Keep one of them, and remove or rename the rest.");
        }
        Method method = fitting.get(0);
        if (!returnsResult(method, timed)) {
            throw timed.mistake(
                    names + "that returns " + simple(Shape.resultOf(method, timed.owner())), declarations(timed, name));
        }
        for (Class<?> thrown : method.getExceptionTypes()) {
            if (isChecked(thrown) && !ReflectionUtils.declaresException(timed.method(), thrown)) {
                throw timed.mistake(
                        names + "that throws " + thrown.getSimpleName() + ", which callers do not expect",
                        "Catch it in the fallback, or declare it on " + timed.label() + " too.");
            }
        }
        return new Fallback(method, parameterCount(timed.method()));
    }

    /** Returns the other methods of the bean that have the fallback's name. */
    private static List<Method> candidates(AnnotatedMethod timed) {
        return AnnotatedMethod.methodsOf(timed.owner()).stream()
                .filter(candidate -> isNamedBy(timed.annotation(), candidate) && !candidate.equals(timed.method()))
                .toList();
    }

    static boolean isNamedBy(WheelTimeout annotation, Method method) {
        return AnnotatedMethod.sourceName(method).equals(annotation.fallback().strip());
    }

    /** Calls it on the bean itself, since a proxy has none of the fields that a private method reads. */
    @Nullable
    Object invoke(MethodInvocation invocation, WheelTimeoutException timeout) throws Throwable {
        Object target = invocation.getThis();
        while (target != null && method.getDeclaringClass().isInstance(AopProxyUtils.getSingletonTarget(target))) {
            target = AopProxyUtils.getSingletonTarget(target);
        }
        List<Object> arguments = new ArrayList<>(Arrays.asList(invocation.getArguments()));
        if (takesException) {
            arguments.add(sharedParameters, timeout);
        }
        return AopUtils.invokeJoinpointUsingReflection(target, method, arguments.toArray());
    }

    private static boolean takesArguments(Method candidate, AnnotatedMethod timed) {
        int count = parameterCount(timed.method());
        int extra = parameterCount(candidate) - count;
        return KotlinDetector.isSuspendingFunction(candidate) == KotlinDetector.isSuspendingFunction(timed.method())
                && (extra == 0
                        || (extra == 1
                                && Throwable.class.isAssignableFrom(candidate.getParameterTypes()[count])
                                && candidate.getParameterTypes()[count].isAssignableFrom(WheelTimeoutException.class)))
                && IntStream.range(0, count).allMatch(index -> {
                    ResolvableType taken = ResolvableType.forMethodParameter(candidate, index, timed.owner());
                    ResolvableType given = ResolvableType.forMethodParameter(timed.method(), index, timed.owner());
                    return taken.toClass() == given.toClass() && accepts(taken, given);
                });
    }

    private static boolean returnsResult(Method candidate, AnnotatedMethod timed) {
        return accepts(Shape.resultOf(timed.method(), timed.owner()), Shape.resultOf(candidate, timed.owner()));
    }

    private static boolean accepts(ResolvableType wanted, ResolvableType given) {
        return ClassUtils.isAssignable(wanted.toClass(), given.toClass())
                && (!wanted.hasGenerics()
                        || wanted.hasUnresolvableGenerics()
                        || given.hasUnresolvableGenerics()
                        || wanted.isAssignableFrom(given));
    }

    private static boolean isChecked(Class<?> thrown) {
        return !RuntimeException.class.isAssignableFrom(thrown) && !Error.class.isAssignableFrom(thrown);
    }

    /** Counts the parameters that the user wrote: a suspending function has its continuation after them. */
    private static int parameterCount(Method method) {
        return method.getParameterCount() - (KotlinDetector.isSuspendingFunction(method) ? 1 : 0);
    }

    private static String declarations(AnnotatedMethod timed, String name) {
        Method method = timed.method();
        List<String> parameters = IntStream.range(0, parameterCount(method))
                .mapToObj(index -> simple(ResolvableType.forMethodParameter(method, index, timed.owner())) + " "
                        + method.getParameters()[index].getName())
                .collect(Collectors.toCollection(ArrayList::new));
        String head = (KotlinDetector.isSuspendingFunction(method) ? "suspend " : "")
                + simple(Shape.resultOf(method, timed.owner())) + " " + name + "(";
        String plain = head + String.join(", ", parameters) + ")";
        parameters.add("WheelTimeoutException e");
        return "Declare: " + plain + " or " + head + String.join(", ", parameters) + ")";
    }

    private static String signature(Method method) {
        return Arrays.stream(method.getParameterTypes())
                .map(Class::getSimpleName)
                .collect(Collectors.joining(", ", method.getName() + "(", ")"));
    }

    private static String simple(ResolvableType type) {
        return (type.resolve() == null ? type.getType().getTypeName() : type.toString()).replaceAll("\\w+[.$]", "");
    }
}

package dev.timerwheel.internal.method;

import dev.timerwheel.WheelTimeout;
import java.lang.reflect.AnnotatedElement;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.lang.reflect.Proxy;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.support.AopUtils;
import org.springframework.core.KotlinDetector;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.core.annotation.AnnotationUtils;
import org.springframework.core.annotation.MergedAnnotation;
import org.springframework.core.annotation.MergedAnnotations;
import org.springframework.core.annotation.MergedAnnotations.SearchStrategy;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/**
 * A method of a bean and the annotation that applies to it: its own, or else its class's, or else its interface's.
 *
 * @param beanType the class of the bean
 * @param owner the type that the user wrote: the bean's class or, if that was generated, one of its interfaces
 * @param direct whether the annotation stands on the method rather than on a type
 */
record AnnotatedMethod(Class<?> beanType, Class<?> owner, Method method, WheelTimeout annotation, boolean direct) {

    static List<AnnotatedMethod> allOf(Class<?> beanType) {
        if (!hasAnnotation(beanType)) {
            return List.of();
        }
        Map<Method, AnnotatedMethod> found = new LinkedHashMap<>();
        for (Class<?> owner : isGenerated(beanType) ? beanType.getInterfaces() : new Class<?>[] {beanType}) {
            for (Method method : methodsOf(owner)) {
                AnnotatedMethod annotated = find(beanType, owner, method);
                if (annotated != null) {
                    found.merge(
                            AopUtils.getMostSpecificMethod(method, beanType),
                            annotated,
                            (first, second) -> second.direct && !first.direct ? second : first);
                }
            }
        }
        // A type's annotation is not meant for the fallbacks.
        List<AnnotatedMethod> all = new ArrayList<>(found.values());
        all.removeIf(candidate -> !candidate.direct
                && found.values().stream().anyMatch(other -> Fallback.isNamedBy(other.annotation, candidate.method)));
        all.sort(Comparator.comparing(annotated -> annotated.method.toString()));
        return List.copyOf(all);
    }

    /** Returns the methods that the user wrote, of any visibility, without those that are overridden. */
    static List<Method> methodsOf(Class<?> owner) {
        return Stream.concat(
                        Arrays.stream(ReflectionUtils.getAllDeclaredMethods(owner)), Arrays.stream(owner.getMethods()))
                .filter(ReflectionUtils.USER_DECLARED_METHODS::matches)
                .map(method -> isOverridable(method) ? AopUtils.getMostSpecificMethod(method, owner) : method)
                .distinct()
                .toList();
    }

    static boolean isGenerated(Class<?> type) {
        return Proxy.isProxyClass(type) || ClassUtils.isLambdaClass(type);
    }

    /** Returns whether a call of {@code invoked} on the bean's proxy is a call of this method. */
    boolean isReachedBy(Method invoked) {
        return invoked.getName().equals(method.getName())
                && AopUtils.getMostSpecificMethod(invoked, beanType)
                        .equals(AopUtils.getMostSpecificMethod(method, beanType));
    }

    /** Returns {@code SimpleClassName.method}. */
    String label() {
        Class<?> named = owner;
        if (owner.isAnonymousClass()) {
            named = owner.getInterfaces().length > 0 ? owner.getInterfaces()[0] : owner.getSuperclass();
        }
        return named.getSimpleName() + "." + sourceName(method);
    }

    /** Kotlin appends a suffix to the name of a function that is internal or takes a value class. */
    static String sourceName(Method method) {
        return KotlinDetector.isKotlinType(method.getDeclaringClass())
                ? method.getName().replaceFirst("[$-].*", "")
                : method.getName();
    }

    InvalidTimeoutException mistake(String problem, String fix) {
        return new InvalidTimeoutException(
                "@WheelTimeout on " + label() + " " + problem + ".",
                direct
                        ? fix
                        : fix + "\nThe annotation comes from the method's type. To exempt the method, give it "
                                + "@WheelTimeout(\"none\").");
    }

    /** Fails unless a proxy can intercept the method, whatever kind of proxy it is. */
    void requireInterceptable() {
        if (!isOverridable(method)) {
            String modifier = Modifier.isStatic(method.getModifiers()) ? "static" : "private";
            throw mistake(
                    "cannot take effect: the method is " + modifier + ", so no proxy can intercept it",
                    "Remove '" + modifier
                            + "' and call the method from another bean, or use TimerTemplate.call in it.");
        }
    }

    /** Fails unless a proxy that extends the bean's class can intercept the method. */
    void requireOpen() {
        if (Modifier.isFinal(beanType.getModifiers()) || Modifier.isFinal(method.getModifiers())) {
            String part = Modifier.isFinal(beanType.getModifiers()) ? "class" : "method";
            throw new InvalidTimeoutException(
                    "@WheelTimeout on " + label() + " cannot take effect: the " + part
                            + " is final, so no proxy can intercept it.",
                    "Remove 'final' from the " + part + " (in Kotlin, add 'open'), or use TimerTemplate.call.");
        }
    }

    /** Fails if the method was annotated in vain, because a proxy with these interfaces does not have it. */
    void requireDeclaredBy(Class<?>[] interfaces) {
        if (direct && Arrays.stream(interfaces).noneMatch(this::isDeclaredBy)) {
            throw mistake(
                    "cannot take effect: the bean's proxy has only its interfaces, and none declares the method",
                    "Declare the method in an interface, or set spring.aop.proxy-target-class=true.");
        }
    }

    private boolean isDeclaredBy(Class<?> type) {
        return Arrays.stream(type.getMethods()).anyMatch(this::isReachedBy);
    }

    /** A quick look, which spares most of an application's beans the search for each method. */
    private static boolean hasAnnotation(@Nullable Class<?> type) {
        if (type == null || !AnnotationUtils.isCandidateClass(type, WheelTimeout.class)) {
            return false;
        }
        return isAnnotated(type)
                || Arrays.stream(ReflectionUtils.getDeclaredMethods(type)).anyMatch(AnnotatedMethod::isAnnotated)
                || hasAnnotation(type.getSuperclass())
                || Arrays.stream(type.getInterfaces()).anyMatch(AnnotatedMethod::hasAnnotation);
    }

    private static boolean isAnnotated(AnnotatedElement element) {
        return element.getDeclaredAnnotations().length > 0
                && MergedAnnotations.from(element).isPresent(WheelTimeout.class);
    }

    private static @Nullable AnnotatedMethod find(Class<?> beanType, Class<?> owner, Method method) {
        WheelTimeout own = AnnotatedElementUtils.findMergedAnnotation(method, WheelTimeout.class);
        if (own != null) {
            return new AnnotatedMethod(beanType, owner, method, own, true);
        }
        if (!isOverridable(method) || ReflectionUtils.isObjectMethod(method)) {
            return null;
        }
        WheelTimeout ofClass = onClass(owner);
        if (ofClass != null) {
            // The user may be unable to change a final method of a base class.
            boolean foreign = Modifier.isFinal(method.getModifiers()) && onClass(method.getDeclaringClass()) == null;
            return foreign ? null : new AnnotatedMethod(beanType, owner, method, ofClass, false);
        }
        for (Class<?> type : ClassUtils.getAllInterfacesForClassAsSet(owner)) {
            WheelTimeout ofInterface = AnnotatedElementUtils.findMergedAnnotation(type, WheelTimeout.class);
            if (ofInterface != null) {
                AnnotatedMethod candidate = new AnnotatedMethod(beanType, owner, method, ofInterface, false);
                if (candidate.isDeclaredBy(type)) {
                    return candidate;
                }
            }
        }
        return null;
    }

    private static @Nullable WheelTimeout onClass(Class<?> type) {
        return MergedAnnotations.from(type, SearchStrategy.SUPERCLASS)
                .get(WheelTimeout.class)
                .synthesize(MergedAnnotation::isPresent)
                .orElse(null);
    }

    private static boolean isOverridable(Method method) {
        return !Modifier.isPrivate(method.getModifiers()) && !Modifier.isStatic(method.getModifiers());
    }
}

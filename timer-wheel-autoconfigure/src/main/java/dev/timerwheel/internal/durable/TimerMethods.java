package dev.timerwheel.internal.durable;

import dev.timerwheel.durable.DurableTimer;
import java.lang.reflect.Method;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.framework.AopProxyUtils;
import org.springframework.aop.scope.ScopedProxyUtils;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.beans.factory.FactoryBean;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.core.MethodIntrospector;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.core.annotation.AnnotationUtils;
import org.springframework.util.ClassUtils;

/** Finds the {@link DurableTimer} methods of an application without creating any bean. */
final class TimerMethods {

    private static final Log LOG = LogFactory.getLog(TimerMethods.class);

    private TimerMethods() {}

    /** Returns them by name, and by each former name. A bean that does not exist yet is judged by its declared type. */
    static Map<String, TimerMethod> of(ConfigurableListableBeanFactory beans) {
        Map<String, TimerMethod> found = new TreeMap<>();
        Set<Object> seen = Collections.newSetFromMap(new IdentityHashMap<>());
        for (String beanName : beans.getBeanNamesForType(Object.class, true, false)) {
            if (ScopedProxyUtils.isScopedTarget(beanName) || beanName.startsWith(BeanFactory.FACTORY_BEAN_PREFIX)) {
                continue;
            }
            Object singleton = beans.containsSingleton(beanName) ? beans.getSingleton(beanName) : null;
            if (singleton != null && !seen.add(singleton)) {
                continue;
            }
            annotatedMethods(beans, beanName, singleton).forEach((method, timer) -> {
                List<String> names = Stream.concat(Stream.of(timer.value()), Stream.of(timer.formerly()))
                        .distinct()
                        .toList();
                names.forEach(name -> add(found, name, new TimerMethod(names, beanName, method)));
            });
        }
        return found;
    }

    private static void add(Map<String, TimerMethod> found, String name, TimerMethod method) {
        TimerMethod other = found.putIfAbsent(name, method);
        if (other != null) {
            throw new IllegalStateException("Two @DurableTimer methods have the name '" + name + "': " + other
                    + " of the bean '" + other.beanName() + "' and " + method + " of the bean '" + method.beanName()
                    + "'. Give each a name of its own.");
        }
    }

    private static Map<Method, DurableTimer> annotatedMethods(
            ConfigurableListableBeanFactory beans, String beanName, @Nullable Object singleton) {
        try {
            Class<?> type = singleton == null || singleton instanceof FactoryBean
                    ? beans.getType(beanName, false)
                    : AopProxyUtils.ultimateTargetClass(singleton);
            if (type == null || !AnnotationUtils.isCandidateClass(type, DurableTimer.class)) {
                return Map.of();
            }
            MethodIntrospector.MetadataLookup<DurableTimer> lookup =
                    method -> AnnotatedElementUtils.findMergedAnnotation(method, DurableTimer.class);
            return MethodIntrospector.selectMethods(ClassUtils.getUserClass(type), lookup);
        } catch (RuntimeException | LinkageError e) {
            // A library's bean may mention classes that the application lacks.
            LOG.debug("Cannot read the methods of the bean '" + beanName + "'", e);
            return Map.of();
        }
    }
}

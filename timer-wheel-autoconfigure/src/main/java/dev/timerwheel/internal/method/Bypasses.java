package dev.timerwheel.internal.method;

import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Pattern;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.DisposableBean;
import org.springframework.beans.factory.InitializingBean;
import org.springframework.beans.factory.support.AbstractBeanDefinition;
import org.springframework.core.annotation.MergedAnnotations;
import org.springframework.core.annotation.MergedAnnotations.SearchStrategy;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/** Warns, once each, of the calls that go around a bean's proxy and so have no limit. Thread-safe. */
final class Bypasses {

    private static final Log LOG = LogFactory.getLog(Bypasses.class);

    private static final Pattern LIFECYCLE = Pattern.compile("PostConstruct|PreDestroy|Autowired|Inject|Resource");
    private static final Pattern REGISTERED = Pattern.compile("Schedule[ds]|.*(?<!Event)Listeners?|.*Handler");
    private static final String USE_TEMPLATE = "use TimerTemplate.call in the method.";

    private final Set<String> logged = ConcurrentHashMap.newKeySet();

    /** A type's annotation is meant for the calls from outside, so only a method's own annotation is checked. */
    void checkSelfCalls(AnnotatedMethod method) {
        if (!method.direct() || AnnotatedMethod.isGenerated(method.beanType())) {
            return;
        }
        List<String> callers = SelfCalls.of(method.owner(), method.method());
        if (!callers.isEmpty()) {
            warn(
                    method,
                    "when it is called from " + String.join(", ", callers)
                            + ": a call through 'this' does not pass the bean's proxy",
                    "Call it from another bean or through a @Lazy reference to this one, or " + USE_TEMPLATE);
        }
    }

    void checkLifecycle(AnnotatedMethod method, @Nullable AbstractBeanDefinition definition) {
        boolean callback = method.method().getParameterCount() == 0
                && callbackNames(method.beanType(), definition)
                        .contains(method.method().getName());
        if (method.direct() && (callback || isAnnotated(method, LIFECYCLE))) {
            warn(
                    method,
                    "when Spring sets the bean up or destroys it: those calls do not pass the bean's proxy",
                    "Move the work to an @EventListener, or " + USE_TEMPLATE);
        }
    }

    /** For a bean whose early proxy could not be shown to the post-processors. */
    void checkRegistered(AnnotatedMethod method, Method obstacle) {
        if (isAnnotated(method, REGISTERED)) {
            warn(
                    method,
                    "when it runs as a job or a listener: the bean is in a circular reference, and its proxy cannot "
                            + "take its place because of the method " + obstacle.getName(),
                    "Make that method public and not final, or mark the bean's injection with @Lazy.");
        }
    }

    void reportUnproxied(Object bean, String beanName, List<AnnotatedMethod> methods) {
        if (methods.isEmpty() || isMock(bean)) {
            return;
        }
        for (AnnotatedMethod method : methods) {
            warn(
                    method,
                    "at all: the bean '" + beanName + "' has no proxy, because it was needed while post-processors "
                            + "were being created, was registered as a finished object, or is an aspect itself",
                    "Inject it into post-processors with @Lazy or an ObjectProvider, declare it with @Bean, or "
                            + USE_TEMPLATE);
        }
    }

    private void warn(AnnotatedMethod method, String when, String fix) {
        String message = "@WheelTimeout on " + method.label() + " does not apply " + when + ". " + fix;
        if (!method.annotation().value().strip().equalsIgnoreCase("none") && logged.add(message)) {
            LOG.warn(message);
        }
    }

    private static List<String> callbackNames(Class<?> type, @Nullable AbstractBeanDefinition definition) {
        List<String> names = new ArrayList<>();
        if (definition != null) {
            for (String[] some : Arrays.asList(definition.getInitMethodNames(), definition.getDestroyMethodNames())) {
                names.addAll(some == null ? List.of() : List.of(some));
            }
        }
        if (InitializingBean.class.isAssignableFrom(type)) {
            names.add("afterPropertiesSet");
        }
        if (DisposableBean.class.isAssignableFrom(type)) {
            names.add("destroy");
        } else if (names.contains(AbstractBeanDefinition.INFER_METHOD)) {
            names.add(ClassUtils.hasMethod(type, "close") ? "close" : "shutdown");
        } else if (AutoCloseable.class.isAssignableFrom(type)
                && (definition == null || definition.getDestroyMethodNames() == null)) {
            names.add("close");
        }
        return names;
    }

    private static boolean isAnnotated(AnnotatedMethod method, Pattern simpleName) {
        return MergedAnnotations.from(method.method(), SearchStrategy.TYPE_HIERARCHY).stream()
                .anyMatch(annotation ->
                        simpleName.matcher(annotation.getType().getSimpleName()).matches());
    }

    /** A test's {@code @MockitoBean} is a finished object too, of the very class that it stands in for. */
    private static boolean isMock(Object bean) {
        try {
            Class<?> mocks = ClassUtils.forName(
                    "org.mockito.internal.util.MockUtil", bean.getClass().getClassLoader());
            return Boolean.TRUE.equals(
                    ReflectionUtils.invokeMethod(mocks.getMethod("isMock", Object.class), null, bean));
        } catch (ReflectiveOperationException noMockito) {
            return false;
        }
    }
}

package dev.timerwheel.internal.method;

import dev.timerwheel.TimeoutMode;
import dev.timerwheel.TimerWheel;
import dev.timerwheel.WheelTimeoutException;
import java.lang.reflect.Method;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.aopalliance.aop.Advice;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.aspectj.AspectJAroundAdvice;
import org.springframework.aop.interceptor.AsyncExecutionInterceptor;
import org.springframework.aop.interceptor.ConcurrencyThrottleInterceptor;
import org.springframework.aop.support.AopUtils;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.cache.interceptor.CacheInterceptor;
import org.springframework.cache.interceptor.CacheOperation;
import org.springframework.cache.interceptor.CacheableOperation;
import org.springframework.core.KotlinDetector;
import org.springframework.core.ReactiveAdapterRegistry;
import org.springframework.core.annotation.MergedAnnotation;
import org.springframework.core.annotation.MergedAnnotations;
import org.springframework.core.annotation.MergedAnnotations.SearchStrategy;
import org.springframework.util.ClassUtils;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/**
 * Makes limits reach a wait in other advice: a concurrency or rate limit, or a cache with {@code sync = true}. It puts one
 * piece directly before that advice and one directly after it, in any bean, since the limit may be a caller's.
 * Thread-safe.
 */
final class WaitingAdvice {

    private static final String CONCURRENCY_LIMIT =
            "org.springframework.resilience.annotation.ConcurrencyLimitBeanPostProcessor$";
    private static final Map<String, String> RESILIENCE4J = Map.of(
            "BulkheadAspect", "io.github.resilience4j.bulkhead.annotation.Bulkhead",
            "RateLimiterAspect", "io.github.resilience4j.ratelimiter.annotation.RateLimiter");

    private final Supplier<TimerWheel> wheel;
    private final BeanFactory beans;
    private final CacheGates gates = new CacheGates();

    WaitingAdvice(Supplier<TimerWheel> wheel, BeanFactory beans) {
        this.wheel = wheel;
        this.beans = beans;
    }

    /** @param timedMethods those of the bean, whose clocks are in place */
    void install(Object bean, List<TimedMethod> timedMethods) {
        List<Link> links = Link.allIn(Link.proxiesOf(bean));
        if (links.stream().anyMatch(link -> link.is(MethodAdvisor.Role.WAIT))) {
            return;
        }
        for (Link link : links) {
            Class<?> target = link.proxy().getTargetClass();
            if (target != null && mayWait(link.advice()) && !link.proxy().isFrozen()) {
                Class<?> type = ClassUtils.getUserClass(target);
                List<Link> inside = links.subList(links.indexOf(link), links.size());
                AnnotatedMethod.methodsOf(type).stream()
                        .filter(method -> link.appliesTo(method, type))
                        .forEach(
                                method -> installAround(link, method, type, timedInside(method, inside, timedMethods)));
            }
        }
    }

    private static boolean mayWait(Advice advice) {
        return advice instanceof CacheInterceptor
                || advice instanceof ConcurrencyThrottleInterceptor
                || advice.getClass().getName().startsWith(CONCURRENCY_LIMIT)
                || resilience4jAnnotation(advice) != null;
    }

    private static @Nullable String resilience4jAnnotation(Advice advice) {
        return advice instanceof AspectJAroundAdvice around
                ? RESILIENCE4J.get(
                        around.getAspectJAdviceMethod().getDeclaringClass().getSimpleName())
                : null;
    }

    /** Resilience4j's own fallback runs inside its advice, where we would take it for the wait and interrupt it. */
    private static boolean hasOwnFallback(String annotation, Method method, Class<?> type) {
        return Stream.of(method, type)
                .map(element -> MergedAnnotations.from(element, SearchStrategy.TYPE_HIERARCHY)
                        .get(annotation))
                .filter(MergedAnnotation::isPresent)
                .findFirst()
                .map(found -> !found.getString("fallbackMethod").isEmpty())
                .orElse(true);
    }

    /** Returns the timed method if its clock is among these links, and no {@code @Async} comes before it. */
    private static @Nullable TimedMethod timedInside(Method method, List<Link> inside, List<TimedMethod> timedMethods) {
        return timedMethods.stream()
                .filter(timed -> timed.annotated.isReachedBy(method))
                .filter(timed -> inside.stream()
                        .filter(link -> link.appliesTo(method, timed.annotated.beanType()))
                        .takeWhile(link -> !(link.advice() instanceof AsyncExecutionInterceptor))
                        .anyMatch(link -> link.is(MethodAdvisor.Role.CLOCK)))
                .findFirst()
                .orElse(null);
    }

    private void installAround(Link link, Method method, Class<?> type, @Nullable TimedMethod timed) {
        String annotation = resilience4jAnnotation(link.advice());
        if (link.advice() instanceof CacheInterceptor cache) {
            installAroundCache(link, cache, method, type, timed);
        } else if (annotation == null || !hasOwnFallback(annotation, method, type)) {
            // A stream holds its permit only while it is assembled, and its limit starts later.
            MethodInterceptor before = AdviceWait.around(
                    wheel, timed instanceof PublisherMethod ? null : timed, WaitingAdvice::awaitPermit);
            surround(link, method, type, before, AdviceWait::admit);
        }
    }

    private void installAroundCache(
            Link link, CacheInterceptor cache, Method method, Class<?> type, @Nullable TimedMethod timed) {
        List<CacheOperation> synced = CacheEntries.operations(
                cache, method, type, operation -> operation instanceof CacheableOperation get && get.isSync());
        if (synced.isEmpty() || KotlinDetector.isSuspendingFunction(method)) {
            return;
        }
        if (ReactiveAdapterRegistry.getSharedInstance().getAdapter(method.getReturnType()) == null
                && !CompletableFuture.class.isAssignableFrom(method.getReturnType())) {
            CacheEntries entries = new CacheEntries(cache, beans);
            AdviceWait.Waiter waiter = (wait, call) -> gates.pass(entries.of(synced.get(0), call), wait, call);
            surround(link, method, type, AdviceWait.around(wheel, timed, waiter), AdviceWait::admit);
        } else if (timed != null
                && EnumSet.of(Shape.STAGE, Shape.MONO, Shape.FLUX).contains(Shape.of(timed.annotated))) {
            // The caller has its future or stream at once, but the cache may make the loads of one entry take turns.
            MethodInterceptor before = AdviceWait.around(wheel, timed, (wait, call) -> call.proceed());
            surround(link, method, type, before, WaitingAdvice::admitAsyncLoad);
        }
    }

    private static void surround(
            Link link, Method method, Class<?> type, MethodInterceptor before, MethodInterceptor after) {
        Predicate<Method> reached = invoked -> invoked.getName().equals(method.getName())
                && AopUtils.getMostSpecificMethod(invoked, type).equals(method);
        link.addAfter(new MethodAdvisor(MethodAdvisor.Role.WAIT, reached, after));
        link.addBefore(new MethodAdvisor(MethodAdvisor.Role.WAIT, reached, before));
    }

    private static @Nullable Object awaitPermit(AdviceWait wait, MethodInvocation invocation) throws Throwable {
        // A method with no limit of its own may be the clean-up after a deadline, which is not ours to refuse.
        if (wait.hasOwnLimit() || wait.hasOuterTimeLeft()) {
            // In every mode, since no code of the user's runs during this wait, and only an interrupt ends it.
            wait.watch(TimeoutMode.INTERRUPT);
        }
        return invocation.proceed();
    }

    private static @Nullable Object admitAsyncLoad(MethodInvocation invocation) throws Throwable {
        try {
            return AdviceWait.admit(invocation);
        } catch (WheelTimeoutException timeout) {
            // Thrown, it would reach the caller inside a wrapper of the cache advice's.
            Class<?> type = invocation.getMethod().getReturnType();
            return type.isAssignableFrom(CompletableFuture.class)
                    ? CompletableFuture.failedFuture(timeout)
                    : Streams.failed(type, timeout);
        }
    }

    /** A class of its own, so that Reactor is loaded only for a method that returns one of its types. */
    private static final class Streams {

        static Object failed(Class<?> type, Throwable failure) {
            return type == Mono.class ? Mono.error(failure) : Flux.error(failure);
        }
    }
}

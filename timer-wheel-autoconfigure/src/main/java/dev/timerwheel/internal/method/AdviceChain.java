package dev.timerwheel.internal.method;

import dev.timerwheel.internal.tx.Participation;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.function.Predicate;
import org.aopalliance.aop.Advice;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.Advisor;
import org.springframework.aop.AfterReturningAdvice;
import org.springframework.aop.MethodBeforeAdvice;
import org.springframework.aop.aspectj.AspectJAfterAdvice;
import org.springframework.aop.aspectj.AspectJAroundAdvice;
import org.springframework.aop.framework.Advised;
import org.springframework.aop.interceptor.AsyncExecutionInterceptor;
import org.springframework.aop.interceptor.ExposeInvocationInterceptor;
import org.springframework.aop.support.AopUtils;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.cache.interceptor.CacheInterceptor;
import org.springframework.cache.interceptor.CacheOperation;
import org.springframework.validation.beanvalidation.MethodValidationInterceptor;

/**
 * The advice around one bean, across all its proxies, and where ours belongs in it.
 *
 * <p>No order value gives that place. Those of spring-retry and the transaction have no gap between them,
 * post-processors ignore order values, and a repository keeps its transaction in a proxy of its own. So each method gets
 * advisors of its own, inserted by position. Until then a marker, {@link WheelTimeoutAdvisor}, stands in the proxy.
 */
final class AdviceChain {

    private final List<Advised> proxies; // outermost first
    private final Advised marked;
    private final Advisor marker;

    private AdviceChain(List<Advised> proxies, Advised marked, Advisor marker) {
        this.proxies = proxies;
        this.marked = marked;
        this.marker = marker;
    }

    /** Returns null unless the bean has a proxy in which the marker still holds our place. */
    static @Nullable AdviceChain of(Object bean, Advisor marker) {
        List<Advised> proxies = Link.proxiesOf(bean);
        // A frozen proxy around ours takes no advice, and is a wrapper like any other.
        while (!proxies.isEmpty() && proxies.get(0).isFrozen() && proxies.get(0).indexOf(marker) < 0) {
            proxies.remove(0);
        }
        return proxies.stream()
                .filter(proxy -> proxy.indexOf(marker) >= 0)
                .findFirst()
                .map(marked -> new AdviceChain(proxies, marked, marker))
                .orElse(null);
    }

    /** Returns whether one of the bean's proxies has advice of ours. */
    static boolean isInstalledIn(Object bean) {
        return Link.allIn(Link.proxiesOf(bean)).stream().anyMatch(link -> link.is(MethodAdvisor.Role.CLOCK));
    }

    /** Puts the marker back in place of our advice, in a proxy that may yet get other advice. */
    static void uninstall(Advised proxy, Advisor marker) {
        proxy.addAdvisor(0, marker);
        Arrays.stream(proxy.getAdvisors())
                .filter(MethodAdvisor.class::isInstance)
                .forEach(proxy::removeAdvisor);
    }

    Advised outermost() {
        return proxies.get(0);
    }

    Class<?> beanType() {
        return Objects.requireNonNull(marked.getTargetClass());
    }

    /** Replaces the marker with the advice of these methods. */
    void install(List<TimedMethod> methods, BeanFactory beans) {
        methods.forEach(timed -> requireNotFrozen(marked, timed.annotated));
        marked.removeAdvisor(marker);
        // A bean that is published under a second name gets a second proxy, but each call is timed once.
        if (!isInstalledIn(outermost())) {
            methods.forEach(timed -> install(timed, beans));
        }
    }

    private void install(TimedMethod timed, BeanFactory beans) {
        AnnotatedMethod method = timed.annotated;
        if (AopUtils.isCglibProxy(marked)) {
            method.requireOpen();
        } else {
            method.requireDeclaredBy(marked.getProxiedInterfaces());
        }
        List<Link> links = linksAround(method);
        Link async = first(links, link -> link.advice() instanceof AsyncExecutionInterceptor);
        Link transaction = first(links, link -> link.participation(method) != Participation.NONE);
        if (transaction != null) {
            timed.participation = transaction.participation(method);
        }
        timed.limits.checkUnder(async != null, transaction != null);
        Link clock = installClock(timed, links, transaction);
        if (timed instanceof BlockingMethod) {
            installLateEviction(method, clock, beans);
        }
        if (!timed.needsAnswer()) {
            return;
        }
        MethodSecurity security =
                new MethodSecurity(async == null ? links : links.subList(links.indexOf(async), links.size()));
        MethodAdvisor answer = new MethodAdvisor(method, invocation -> timed.answer(invocation, security));
        if (async == null) {
            outermost().addAdvisor(0, answer);
            return;
        }
        requireNotFrozen(async.proxy(), method);
        // For a plain Future, @Async hands out one that cannot be listened to.
        if (timed instanceof FutureMethod future
                && Shape.of(method) == Shape.STAGE
                && passesTimeout(async, clock, method)) {
            async.addBefore(new MethodAdvisor(method, invocation -> future.answerOutsideAsync(invocation, security)));
        } else {
            async.addAfter(answer);
        }
    }

    /** Puts the clock just outside the transaction or, if there is none, inside all other advice. */
    private Link installClock(TimedMethod timed, List<Link> links, @Nullable Link transaction) {
        AnnotatedMethod method = timed.annotated;
        MethodAdvisor clock = new MethodAdvisor(MethodAdvisor.Role.CLOCK, method::isReachedBy, timed::time);
        if (transaction == null) {
            marked.addAdvisor(clock);
            return new Link(marked, clock);
        }
        requireNotFrozen(transaction.proxy(), method);
        transaction.addBefore(clock);
        // A cache inside the transaction must not keep what a late body returned.
        int next = links.indexOf(transaction) + 1;
        Link last = next < links.size() && links.get(next).advice() instanceof CacheInterceptor
                ? links.get(next)
                : transaction;
        requireNotFrozen(last.proxy(), method);
        // Even without a limit, since the method may be given one while the application runs.
        last.addAfter(new MethodAdvisor(method, timed::settle));
        return new Link(transaction.proxy(), clock);
    }

    private void installLateEviction(AnnotatedMethod method, Link clock, BeanFactory beans) {
        List<Link> links = linksAround(method);
        for (Link link : links.subList(0, links.indexOf(clock))) {
            if (link.advice() instanceof CacheInterceptor cache) {
                List<CacheOperation> evictions = CacheEntries.operations(
                        cache, method.method(), method.beanType(), LateEviction::evictsAfterInvocation);
                if (!evictions.isEmpty()) {
                    clock.addAfter(
                            new MethodAdvisor(method, new LateEviction(new CacheEntries(cache, beans), evictions)));
                }
            }
        }
    }

    /** Returns whether nothing lies between the two that might retry, or otherwise act on, a timeout. */
    private boolean passesTimeout(Link outer, Link inner, AnnotatedMethod method) {
        return outer.proxy() == inner.proxy()
                && linksAround(method).stream()
                        .takeWhile(link -> !link.equals(inner))
                        .dropWhile(link -> !link.equals(outer))
                        .skip(1)
                        .allMatch(link -> passesFailuresOn(link.advice()));
    }

    /** Returns whether the advice is known to let a failure through as it is. Any other may be a retry. */
    private static boolean passesFailuresOn(Advice advice) {
        if (advice instanceof AspectJAroundAdvice around) {
            return around.getAspectJAdviceMethod().getDeclaringClass().getName().startsWith("io.micrometer.");
        }
        return advice instanceof ExposeInvocationInterceptor
                || advice instanceof MethodBeforeAdvice
                || advice instanceof AfterReturningAdvice
                || advice instanceof AspectJAfterAdvice
                || advice instanceof CacheInterceptor
                || advice instanceof MethodValidationInterceptor;
    }

    private static void requireNotFrozen(Advised proxy, AnnotatedMethod method) {
        if (proxy.isFrozen()) {
            throw method.mistake(
                    "cannot take effect: the bean's proxy is frozen, so it takes no advice",
                    "Do not set 'frozen' on the proxy, or use TimerTemplate.call.");
        }
    }

    private List<Link> linksAround(AnnotatedMethod method) {
        return Link.allIn(proxies).stream()
                .filter(link -> link.appliesTo(method.method(), method.beanType()))
                .toList();
    }

    private static @Nullable Link first(List<Link> links, Predicate<Link> test) {
        return links.stream().filter(test).findFirst().orElse(null);
    }
}

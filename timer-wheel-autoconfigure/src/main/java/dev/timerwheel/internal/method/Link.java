package dev.timerwheel.internal.method;

import dev.timerwheel.internal.tx.Participation;
import dev.timerwheel.internal.tx.Transactions;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import org.aopalliance.aop.Advice;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.Advisor;
import org.springframework.aop.PointcutAdvisor;
import org.springframework.aop.framework.Advised;
import org.springframework.aop.framework.AopProxyUtils;

/** An advisor in a proxy. Compared by identity, since a proxy's {@code equals} may be the bean's. */
record Link(Advised proxy, Advisor advisor) {

    /** Returns the bean's proxies, outermost first. */
    static List<Advised> proxiesOf(Object bean) {
        List<Advised> proxies = new ArrayList<>();
        for (Object layer = bean; layer instanceof Advised proxy; layer = AopProxyUtils.getSingletonTarget(layer)) {
            proxies.add(proxy);
        }
        return proxies;
    }

    static List<Link> allIn(List<Advised> proxies) {
        return proxies.stream()
                .flatMap(proxy -> Arrays.stream(proxy.getAdvisors()).map(advisor -> new Link(proxy, advisor)))
                .toList();
    }

    Advice advice() {
        return advisor.getAdvice();
    }

    boolean is(MethodAdvisor.Role role) {
        return advisor instanceof MethodAdvisor piece && piece.role == role;
    }

    boolean appliesTo(Method method, Class<?> beanType) {
        Class<?> target = Objects.requireNonNullElse(proxy.getTargetClass(), beanType);
        return !(advisor instanceof PointcutAdvisor pointed)
                || pointed.getPointcut().getMethodMatcher().matches(method, target);
    }

    Participation participation(AnnotatedMethod timed) {
        return Transactions.givenBy(advice(), timed.method(), proxy.getTargetClass());
    }

    void addBefore(MethodAdvisor ours) {
        proxy.addAdvisor(proxy.indexOf(advisor), ours);
    }

    void addAfter(MethodAdvisor ours) {
        proxy.addAdvisor(proxy.indexOf(advisor) + 1, ours);
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Link link && link.proxy == proxy && link.advisor == advisor;
    }

    @Override
    public int hashCode() {
        return System.identityHashCode(advisor);
    }
}

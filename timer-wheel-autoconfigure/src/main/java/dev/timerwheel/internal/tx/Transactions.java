package dev.timerwheel.internal.tx;

import java.lang.reflect.Method;
import java.util.Map;
import java.util.Objects;
import java.util.function.BooleanSupplier;
import org.aopalliance.aop.Advice;
import org.jspecify.annotations.Nullable;
import org.springframework.transaction.NoTransactionException;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.annotation.AnnotationTransactionAttributeSource;
import org.springframework.transaction.interceptor.TransactionAspectSupport;
import org.springframework.transaction.interceptor.TransactionAttribute;
import org.springframework.transaction.interceptor.TransactionAttributeSource;
import org.springframework.transaction.reactive.TransactionContext;
import org.springframework.transaction.support.ResourceHolderSupport;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.util.ClassUtils;
import reactor.util.context.ContextView;

/** What the aspect needs to know of Spring's transactions. Without spring-tx every answer is no. */
public final class Transactions {

    static final boolean PRESENT = ClassUtils.isPresent(
            "org.springframework.transaction.TransactionManager", Transactions.class.getClassLoader());

    private Transactions() {}

    static boolean isActive() {
        return PRESENT
                && TransactionSynchronizationManager.isActualTransactionActive()
                && !WatchedTransaction.isCompleting();
    }

    /** Returns whether this thread is in a transaction that can only roll back. */
    public static boolean isDoomed() {
        return isActive() && Present.isRollbackOnly();
    }

    /**
     * For a subscription that is starting: returns the test of whether its timeout has doomed the reactive transaction
     * of its subscriber.
     */
    public static BooleanSupplier watch(ContextView subscriber, boolean joins) {
        return PRESENT ? Reactive.watch(subscriber, joins) : () -> false;
    }

    /** Returns whether this advice, which {@link #areAppliedBy} has accepted, joins a caller's transaction. */
    public static boolean areJoinedBy(Advice advice, Method method, @Nullable Class<?> targetClass) {
        return Present.areJoinedBy(advice, method, targetClass);
    }

    public static boolean isAnnotated(Method method, Class<?> owner) {
        return PRESENT && Present.isAnnotated(method, owner);
    }

    /** Returns whether this advice runs the method in a transaction. */
    public static boolean areAppliedBy(Advice advice, Method method, @Nullable Class<?> targetClass) {
        return PRESENT && Present.attribute(advice, method, targetClass) != null;
    }

    /** Apart, because verifying this code loads spring-tx. */
    private static final class Present {

        // A status is to be had only under @Transactional; under a TransactionTemplate the resources tell.
        static boolean isRollbackOnly() {
            if (anyRollbackOnly(TransactionSynchronizationManager.getResourceMap())) {
                return true;
            }
            try {
                return TransactionAspectSupport.currentTransactionStatus().isRollbackOnly();
            } catch (NoTransactionException e) {
                return false;
            }
        }

        static boolean isAnnotated(Method method, Class<?> owner) {
            return new AnnotationTransactionAttributeSource(false).getTransactionAttribute(method, owner) != null;
        }

        static boolean anyRollbackOnly(Map<Object, Object> resources) {
            return resources.values().stream()
                    .anyMatch(resource -> resource instanceof ResourceHolderSupport holder && holder.isRollbackOnly());
        }

        static boolean areJoinedBy(Advice advice, Method method, @Nullable Class<?> targetClass) {
            int propagation = Objects.requireNonNull(attribute(advice, method, targetClass))
                    .getPropagationBehavior();
            return propagation == TransactionDefinition.PROPAGATION_REQUIRED
                    || propagation == TransactionDefinition.PROPAGATION_SUPPORTS
                    || propagation == TransactionDefinition.PROPAGATION_MANDATORY;
        }

        static @Nullable TransactionAttribute attribute(Advice advice, Method method, @Nullable Class<?> targetClass) {
            if (!(advice instanceof TransactionAspectSupport interceptor)) {
                return null;
            }
            TransactionAttributeSource source = interceptor.getTransactionAttributeSource();
            return source == null ? null : source.getTransactionAttribute(method, targetClass);
        }
    }

    /** Apart, because it needs Reactor too. */
    private static final class Reactive {

        static BooleanSupplier watch(ContextView subscriber, boolean joins) {
            TransactionContext transaction = subscriber.getOrDefault(TransactionContext.class, null);
            if (transaction == null || !transaction.isActualTransactionActive()) {
                return () -> false;
            }
            // A cancellation does not wait for the rollback mark, so a method that has joined is not asked for it.
            if (joins) {
                return () -> true;
            }
            boolean doomedByOthers = Present.anyRollbackOnly(transaction.getResources());
            return () -> !doomedByOthers && Present.anyRollbackOnly(transaction.getResources());
        }
    }
}

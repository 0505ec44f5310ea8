package dev.timerwheel.aspect;

import java.lang.reflect.Method;
import org.aopalliance.aop.Advice;
import org.jspecify.annotations.Nullable;
import org.springframework.transaction.NoTransactionException;
import org.springframework.transaction.annotation.AnnotationTransactionAttributeSource;
import org.springframework.transaction.interceptor.TransactionAspectSupport;
import org.springframework.transaction.interceptor.TransactionAttributeSource;
import org.springframework.transaction.support.ResourceHolderSupport;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.util.ClassUtils;

/** What the aspect needs to know of Spring's transactions. Without spring-tx every answer is no. */
final class Transactions {

    private static final boolean PRESENT = ClassUtils.isPresent(
            "org.springframework.transaction.TransactionManager", Transactions.class.getClassLoader());

    private Transactions() {}

    static boolean isActive() {
        return PRESENT && TransactionSynchronizationManager.isActualTransactionActive();
    }

    /** Returns whether this thread is in a transaction that can only roll back. */
    static boolean isDoomed() {
        return isActive() && Present.isRollbackOnly();
    }

    static boolean isAnnotated(AnnotatedMethod method) {
        return PRESENT && Present.isAnnotated(method);
    }

    /** Returns whether this advice runs the method in a transaction. */
    static boolean areAppliedBy(Advice advice, Method method, @Nullable Class<?> targetClass) {
        return PRESENT && Present.areAppliedBy(advice, method, targetClass);
    }

    /** Apart, because verifying this code loads spring-tx. */
    private static final class Present {

        // A status is to be had only under @Transactional; under a TransactionTemplate the resources tell.
        static boolean isRollbackOnly() {
            if (TransactionSynchronizationManager.getResourceMap().values().stream()
                    .anyMatch(
                            resource -> resource instanceof ResourceHolderSupport holder && holder.isRollbackOnly())) {
                return true;
            }
            try {
                return TransactionAspectSupport.currentTransactionStatus().isRollbackOnly();
            } catch (NoTransactionException e) {
                return false;
            }
        }

        static boolean isAnnotated(AnnotatedMethod method) {
            return new AnnotationTransactionAttributeSource(false)
                            .getTransactionAttribute(method.method(), method.owner())
                    != null;
        }

        static boolean areAppliedBy(Advice advice, Method method, @Nullable Class<?> targetClass) {
            if (!(advice instanceof TransactionAspectSupport interceptor)) {
                return false;
            }
            TransactionAttributeSource source = interceptor.getTransactionAttributeSource();
            return source != null && source.getTransactionAttribute(method, targetClass) != null;
        }
    }
}

package dev.timerwheel.internal.tx;

import dev.timerwheel.internal.Classes;
import java.lang.reflect.Method;
import org.aopalliance.aop.Advice;
import org.jspecify.annotations.Nullable;
import org.springframework.transaction.annotation.AnnotationTransactionAttributeSource;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/** What the aspect needs to know of Spring's transactions. Without spring-tx every answer is no. */
public final class Transactions {

    static final boolean PRESENT = Classes.isPresent("org.springframework.transaction.TransactionManager");

    private Transactions() {}

    static boolean isActive() {
        return PRESENT
                && TransactionSynchronizationManager.isActualTransactionActive()
                && !WatchedTransaction.isCompleting();
    }

    public static Participation givenBy(Advice advice, Method method, @Nullable Class<?> targetClass) {
        return PRESENT ? Participants.of(advice, method, targetClass) : Participation.NONE;
    }

    public static boolean isAnnotated(Method method, Class<?> owner) {
        return PRESENT && new AnnotationTransactionAttributeSource(false).hasTransactionAttribute(method, owner);
    }
}

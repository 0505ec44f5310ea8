package dev.timerwheel.internal.tx;

import java.sql.SQLException;
import java.util.function.BooleanSupplier;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.BeanWrapperImpl;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.support.ResourceHolder;
import org.springframework.transaction.support.ResourceTransactionManager;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/** Tells whether we see all that is written through the resources of this thread's transaction. */
final class BoundResources {

    private static final String JPA = "org.springframework.orm.jpa.EntityManagerHolder";
    private static final String MYBATIS = "org.mybatis.spring.SqlSessionHolder";

    private BoundResources() {}

    /** Returns whether the manager's transaction is that of a connection which the JDBC adapter watches. */
    static boolean isWatched(PlatformTransactionManager manager) {
        if (!(manager instanceof ResourceTransactionManager local)) {
            return false;
        }
        Object factory = local.getResourceFactory();
        return is(TransactionSynchronizationManager.getResource(factory), JPA)
                ? TransactionSynchronizationManager.getResourceMap().keySet().stream()
                        .anyMatch(BoundResources::isReached)
                : isReached(factory);
    }

    /** Returns the test of whether something may have been written, from now on, that no connection has reported. */
    static BooleanSupplier watch(PlatformTransactionManager manager) {
        BooleanSupplier changed = () -> !isWatched(manager) || hasUnknownResource();
        for (Object resource :
                TransactionSynchronizationManager.getResourceMap().values()) {
            if (is(resource, JPA)) {
                BooleanSupplier others = changed;
                BooleanSupplier entities = watchEntities(resource);
                changed = () -> others.getAsBoolean() || entities.getAsBoolean();
            }
        }
        return changed;
    }

    private static BooleanSupplier watchEntities(Object holder) {
        try {
            return PendingChanges.watch(holder);
        } catch (RuntimeException | LinkageError notTheHibernateThatWeKnow) {
            return () -> true;
        }
    }

    private static boolean hasUnknownResource() {
        return TransactionSynchronizationManager.getResourceMap().entrySet().stream()
                .filter(bound -> bound.getValue() instanceof ResourceHolder)
                .anyMatch(bound ->
                        !isReached(bound.getKey()) && !is(bound.getValue(), JPA) && !sendsAtOnce(bound.getValue()));
    }

    /** A MyBatis session does, unless it collects a batch. */
    private static boolean sendsAtOnce(Object holder) {
        return is(holder, MYBATIS)
                && !String.valueOf(new BeanWrapperImpl(holder).getPropertyValue("executorType"))
                        .equals("BATCH");
    }

    private static boolean isReached(Object factory) {
        try {
            return factory instanceof WatchedResource
                    || (factory instanceof DataSource source && source.isWrapperFor(WatchedResource.class));
        } catch (SQLException | RuntimeException cannotTell) {
            return false;
        }
    }

    private static boolean is(@Nullable Object resource, String className) {
        return resource != null && resource.getClass().getName().equals(className);
    }
}

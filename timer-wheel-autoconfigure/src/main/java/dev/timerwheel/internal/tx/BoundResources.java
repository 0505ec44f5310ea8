package dev.timerwheel.internal.tx;

import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import javax.sql.DataSource;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.BeanWrapperImpl;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.support.ResourceHolder;
import org.springframework.transaction.support.ResourceHolderSupport;
import org.springframework.transaction.support.ResourceTransactionManager;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/** The resources of this thread's transaction as a timed call found them, and whether we see all that they write. */
final class BoundResources {

    private static final String JPA = "org.springframework.orm.jpa.EntityManagerHolder";
    private static final String MYBATIS = "org.mybatis.spring.SqlSessionHolder";

    private final PlatformTransactionManager manager;
    private final boolean readOnly;
    private final List<HibernateSession> sessions = new ArrayList<>(1);

    private boolean unreadable;

    BoundResources(PlatformTransactionManager manager, boolean readOnly) {
        this.manager = manager;
        this.readOnly = readOnly;
        try {
            for (Object resource :
                    TransactionSynchronizationManager.getResourceMap().values()) {
                if (is(resource, JPA)) {
                    sessions.add(new HibernateSession(resource, readOnly));
                }
            }
        } catch (RuntimeException | LinkageError notTheHibernateThatWeKnow) {
            unreadable = true;
        }
    }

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

    /** Returns whether something may have been written since, that no connection has reported. */
    boolean mayHaveUnseenWrites() {
        try {
            return !readOnly
                    && (unreadable
                            || !isWatched(manager)
                            || hasUnknownResource()
                            // Even the method reference needs Hibernate on the class path.
                            || (!sessions.isEmpty() && sessions.stream().anyMatch(HibernateSession::hasChanged)));
        } catch (RuntimeException | LinkageError cannotTell) {
            return true;
        }
    }

    /** Clears the rollback-only mark that Hibernate sets for a stopped read. A mark that Spring has set stays. */
    void takeBackRollbackMark(@Nullable Throwable failure) {
        try {
            if (!sessions.isEmpty()
                    && isWatched(manager)
                    && !areMarked(TransactionSynchronizationManager.getResourceMap())) {
                sessions.forEach(session -> session.takeBackRollbackMark(failure));
            }
        } catch (RuntimeException | LinkageError e) {
            LogFactory.getLog(BoundResources.class).debug("The transaction stays rollback-only", e);
        }
    }

    static boolean areMarked(Map<Object, Object> resources) {
        return resources.values().stream()
                .anyMatch(resource -> resource instanceof ResourceHolderSupport holder && holder.isRollbackOnly());
    }

    private static boolean hasUnknownResource() {
        return TransactionSynchronizationManager.getResourceMap().entrySet().stream()
                .filter(bound -> bound.getValue() instanceof ResourceHolder)
                .anyMatch(bound ->
                        !isReached(bound.getKey()) && !is(bound.getValue(), JPA) && !sendsAtOnce(bound.getValue()));
    }

    /** A MyBatis session sends each statement at once, unless it collects a batch. */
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

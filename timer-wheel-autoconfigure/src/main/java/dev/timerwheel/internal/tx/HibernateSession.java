package dev.timerwheel.internal.tx;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.hibernate.QueryTimeoutException;
import org.hibernate.bytecode.enhance.spi.LazyPropertyInitializer;
import org.hibernate.collection.spi.PersistentCollection;
import org.hibernate.engine.spi.ActionQueue;
import org.hibernate.engine.spi.CollectionEntry;
import org.hibernate.engine.spi.EntityEntry;
import org.hibernate.engine.spi.PersistenceContext;
import org.hibernate.engine.spi.SessionImplementor;
import org.hibernate.engine.spi.Status;
import org.hibernate.resource.jdbc.spi.PhysicalJdbcTransaction;
import org.hibernate.resource.transaction.spi.TransactionStatus;
import org.hibernate.type.CollectionType;
import org.hibernate.type.CompositeType;
import org.hibernate.type.Type;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.DirectFieldAccessor;
import org.springframework.orm.jpa.EntityManagerHolder;

/**
 * A Hibernate session as a timed call found it. The call's changes to entities reach no connection until the caller
 * commits, so what waits for a flush is listed before and after. {@code Session.isDirty} cannot tell the call's changes
 * from the caller's, and runs entity listeners.
 */
final class HibernateSession {

    /** Bounds what the start of a timed call costs. In a larger session, the caller's changes count as the call's. */
    private static final int MOST_ENTITIES = 1000;

    private static final int DEEPEST_CAUSE = 16;

    private final SessionImplementor session;
    private final PersistenceContext context;
    private final List<Object> before;

    HibernateSession(Object holder, boolean readOnly) {
        this.session = ((EntityManagerHolder) holder).getEntityManager().unwrap(SessionImplementor.class);
        this.context = session.getPersistenceContextInternal();
        this.before = readOnly || context.getNumberOfManagedEntities() > MOST_ENTITIES ? List.of() : unflushed();
    }

    /** Returns whether an entity has been changed, persisted or removed, or a flush has been stopped halfway. */
    boolean hasChanged() {
        ActionQueue flush = session.getActionQueue();
        return flush.numberOfUpdates() + flush.numberOfCollectionCreations() + flush.numberOfCollectionUpdates() > 0
                || !before.equals(unflushed());
    }

    /**
     * On PostgreSQL, Hibernate 7 marks the transaction as rollback-only for any query that times out. It knows nothing of
     * our savepoint, and has no public way back.
     */
    void takeBackRollbackMark(@Nullable Throwable failure) {
        PhysicalJdbcTransaction transaction =
                session.getJdbcCoordinator().getLogicalConnection().getPhysicalJdbcTransaction();
        if (transaction.getStatus() == TransactionStatus.MARKED_ROLLBACK
                && Stream.iterate(failure, Objects::nonNull, Throwable::getCause)
                        .limit(DEEPEST_CAUSE)
                        .anyMatch(QueryTimeoutException.class::isInstance)) {
            new DirectFieldAccessor(transaction).setPropertyValue("status", TransactionStatus.ACTIVE);
        }
    }

    private List<Object> unflushed() {
        List<Object> changes = new ArrayList<>();
        for (Map.Entry<Object, EntityEntry> managed : context.reentrantSafeEntityEntries()) {
            EntityEntry entry = managed.getValue();
            Type[] types = entry.getPersister().getPropertyTypes();
            boolean stored = entry.isExistsInDatabase() && entry.getStatus() != Status.DELETED;
            // A read-only entity has no loaded state, but its collections are flushed all the same.
            Object[] values = entry.getPersister().getValues(managed.getKey());
            Object[] loaded = entry.getLoadedState() != null ? entry.getLoadedState() : values;
            List<Object> now = copy(types, values, false);
            if (!stored || !now.equals(copy(types, loaded, true))) {
                changes.add(List.of(new Value(null, managed.getKey()), entry.getStatus(), now));
            }
        }
        return changes;
    }

    private List<Object> copy(Type[] types, @Nullable Object[] values, boolean asLoaded) {
        List<Object> copies = new ArrayList<>(types.length);
        for (int i = 0; i < types.length; i++) {
            copies.add(copy(types[i], values[i], asLoaded));
        }
        return copies;
    }

    private Object copy(Type type, @Nullable Object value, boolean asLoaded) {
        if (value == null || value == LazyPropertyInitializer.UNFETCHED_PROPERTY || type.isEntityType()) {
            return new Value(null, value);
        }
        if (type instanceof CompositeType composite) {
            return copy(composite.getSubtypes(), composite.getPropertyValues(value, session), asLoaded);
        }
        if (!(type instanceof CollectionType collection)) {
            return new Value(type, type.deepCopy(value, session.getFactory()));
        }
        PersistentCollection<?> persistent = value instanceof PersistentCollection<?> wrapped ? wrapped : null;
        if (asLoaded || (persistent != null && isUnchanged(persistent))) {
            return new Value(null, value);
        }
        Type elementType = collection.getElementType(session.getFactory());
        boolean lazy = persistent != null && !persistent.wasInitialized();
        List<Object> elements = new ArrayList<>(!lazy && value instanceof Map<?, ?> map ? map.keySet() : List.of());
        (persistent != null && lazy ? persistent.queuedAdditionIterator() : collection.getElementsIterator(value))
                .forEachRemaining(element -> elements.add(copy(elementType, element, false)));
        return elements;
    }

    private boolean isUnchanged(PersistentCollection<?> collection) {
        CollectionEntry entry = context.getCollectionEntry(collection);
        return !collection.isDirty()
                && entry != null
                && entry.getLoadedPersister() != null
                && (!collection.wasInitialized() || collection.equalsSnapshot(entry.getLoadedPersister()));
    }

    /** Compared as Hibernate does, or by identity if it has no type: an entity's own {@code equals} may load it. */
    private record Value(@Nullable Type type, @Nullable Object value) {

        @Override
        public boolean equals(@Nullable Object other) {
            return other instanceof Value that
                    && (value == that.value || (type != null && type == that.type && type.isSame(value, that.value)));
        }

        @Override
        public int hashCode() {
            return 0;
        }
    }
}

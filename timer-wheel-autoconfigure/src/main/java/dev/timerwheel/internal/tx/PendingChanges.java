package dev.timerwheel.internal.tx;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.BooleanSupplier;
import org.hibernate.bytecode.enhance.spi.LazyPropertyInitializer;
import org.hibernate.collection.spi.PersistentCollection;
import org.hibernate.engine.spi.CollectionEntry;
import org.hibernate.engine.spi.EntityEntry;
import org.hibernate.engine.spi.PersistenceContext;
import org.hibernate.engine.spi.SessionImplementor;
import org.hibernate.engine.spi.Status;
import org.hibernate.type.CollectionType;
import org.hibernate.type.CompositeType;
import org.hibernate.type.Type;
import org.jspecify.annotations.Nullable;
import org.springframework.orm.jpa.EntityManagerHolder;

/**
 * What a Hibernate session has yet to flush, as a list to compare. A timed call's changes to entities reach no connection
 * until the caller commits. {@code Session.isDirty} cannot tell them from the caller's own, and runs entity listeners.
 */
final class PendingChanges {

    /** Bounds what the start of a timed call costs. In a larger session, the caller's changes count as the call's. */
    private static final int MOST_ENTITIES = 1000;

    private final SessionImplementor session;
    private final PersistenceContext context;

    private PendingChanges(SessionImplementor session) {
        this.session = session;
        this.context = session.getPersistenceContextInternal();
    }

    /** Returns the test of whether an entity may have been changed, persisted or removed from now on. */
    static BooleanSupplier watch(Object holder) {
        PendingChanges changes = new PendingChanges(
                ((EntityManagerHolder) holder).getEntityManager().unwrap(SessionImplementor.class));
        List<Object> before = changes.context.getNumberOfManagedEntities() > MOST_ENTITIES ? List.of() : changes.list();
        return () -> {
            try {
                return !before.equals(changes.list());
            } catch (RuntimeException | LinkageError cannotTell) {
                return true;
            }
        };
    }

    private List<Object> list() {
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

package dev.timerwheel.internal.tx;

import dev.timerwheel.Deadline;
import java.lang.reflect.Method;
import org.jspecify.annotations.Nullable;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.interceptor.DelegatingTransactionAttribute;
import org.springframework.transaction.interceptor.TransactionAspectSupport;
import org.springframework.transaction.interceptor.TransactionAttribute;
import org.springframework.transaction.interceptor.TransactionAttributeSource;

/**
 * Hears of the {@code @Transactional} methods that take part in a transaction which a timed call has joined. Spring tells
 * no listener of those, but its interceptor looks up the method's attribute on each call. Thread-safe.
 */
final class Participants implements TransactionAttributeSource {

    private final TransactionAttributeSource declared;

    private Participants(TransactionAttributeSource declared) {
        this.declared = declared;
    }

    /** Idempotent, and does nothing unless it is given a transaction interceptor. */
    static void attach(Object advice) {
        if (advice instanceof TransactionAspectSupport interceptor) {
            TransactionAttributeSource source = interceptor.getTransactionAttributeSource();
            if (source != null && !(source instanceof Participants)) {
                interceptor.setTransactionAttributeSource(new Participants(source));
            }
        }
    }

    /** Returns the part that this advice gives the method in its caller's transaction. */
    static Participation of(Object advice, Method method, @Nullable Class<?> targetClass) {
        TransactionAttributeSource source = advice instanceof TransactionAspectSupport interceptor
                ? interceptor.getTransactionAttributeSource()
                : null;
        source = source instanceof Participants ours ? ours.declared : source;
        return of(source == null ? null : source.getTransactionAttribute(method, targetClass));
    }

    @Override
    public boolean isCandidateClass(Class<?> targetClass) {
        return declared.isCandidateClass(targetClass);
    }

    @Override
    public boolean hasTransactionAttribute(Method method, @Nullable Class<?> targetClass) {
        return declared.hasTransactionAttribute(method, targetClass);
    }

    @Override
    public @Nullable TransactionAttribute getTransactionAttribute(Method method, @Nullable Class<?> targetClass) {
        TransactionAttribute attribute = declared.getTransactionAttribute(method, targetClass);
        WatchedTransaction joined = WatchedTransaction.innermost();
        if (attribute == null || joined == null || !joined.isActive()) {
            return attribute;
        }
        if (of(attribute) == Participation.WRITES) {
            joined.state.noteWrite();
        }
        Deadline deadline = Deadline.current().orElse(null);
        return of(attribute) == Participation.READS && deadline != null && joined.state.isJoinedBy(deadline)
                ? new Reader(attribute, deadline)
                : attribute;
    }

    private static Participation of(@Nullable TransactionAttribute attribute) {
        if (attribute == null) {
            return Participation.NONE;
        }
        return switch (attribute.getPropagationBehavior()) {
            case TransactionDefinition.PROPAGATION_REQUIRED,
                    TransactionDefinition.PROPAGATION_SUPPORTS,
                    TransactionDefinition.PROPAGATION_MANDATORY ->
                attribute.isReadOnly() ? Participation.READS : Participation.WRITES;
            default -> Participation.APART;
        };
    }

    /** A read-only method that a timeout stops leaves the transaction unmarked. Only a write dooms it. */
    @SuppressWarnings("serial") // it lasts for one call
    private static final class Reader extends DelegatingTransactionAttribute {

        private final Deadline deadline;

        Reader(TransactionAttribute attribute, Deadline deadline) {
            super(attribute);
            this.deadline = deadline;
        }

        @Override
        public boolean rollbackOn(Throwable failure) {
            return !deadline.isExpired() && super.rollbackOn(failure);
        }
    }
}

package dev.timerwheel.internal.tx;

import dev.timerwheel.internal.call.Call;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.springframework.transaction.reactive.TransactionContext;
import org.springframework.transaction.reactive.TransactionSynchronization;
import reactor.core.publisher.Mono;

/**
 * The timed streams that have joined one reactive transaction. It fails the commit if one has doomed the transaction, since
 * Spring's reactive managers commit even what a participant has marked as rollback-only. Thread-safe.
 */
final class JoinedStreams implements TransactionSynchronization {

    private final Set<Call> calls = ConcurrentHashMap.newKeySet();

    private JoinedStreams() {}

    static void join(
            Call call, Participation part, TransactionContext transaction, Set<TransactionSynchronization> callbacks) {
        Map<Object, Object> resources = transaction.getResources();
        boolean written =
                part == Participation.WRITES || (!transaction.isCurrentTransactionReadOnly() && !areWatched(resources));
        // A @Transactional method inside the stream leaves the mark when it is cancelled, which is after the verdict.
        boolean markCounts = part == Participation.NONE && !BoundResources.areMarked(resources);
        call.ledger().noteJoined(() -> written || (markCounts && BoundResources.areMarked(resources)));

        Set<Call> calls = among(callbacks).calls;
        calls.removeIf(other -> other.isFinished() && other.hasSettled());
        calls.add(call);
    }

    @Override
    public Mono<Void> beforeCommit(boolean readOnly) {
        return Mono.fromRunnable(() -> {
            for (Call call : calls) {
                if (call.hasTimedOut() && !call.wasCancelled() && call.ledger().hasWrittenInJoined()) {
                    throw call.timeout(null);
                }
            }
        });
    }

    private static JoinedStreams among(Set<TransactionSynchronization> callbacks) {
        synchronized (callbacks) {
            for (TransactionSynchronization callback : callbacks) {
                if (callback instanceof JoinedStreams known) {
                    return known;
                }
            }
            JoinedStreams first = new JoinedStreams();
            callbacks.add(first);
            return first;
        }
    }

    private static boolean areWatched(Map<Object, Object> resources) {
        return !resources.isEmpty() && resources.keySet().stream().allMatch(WatchedResource.class::isInstance);
    }
}

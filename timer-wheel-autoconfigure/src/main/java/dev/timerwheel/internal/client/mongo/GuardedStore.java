package dev.timerwheel.internal.client.mongo;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import com.mongodb.client.ClientSession;
import com.mongodb.client.MongoCollection;
import com.mongodb.client.MongoDatabase;
import com.mongodb.client.MongoIterable;
import dev.timerwheel.Deadline;
import dev.timerwheel.Wait;
import java.util.List;
import java.util.Objects;
import java.util.function.Function;
import java.util.regex.Pattern;
import org.bson.conversions.Bson;
import org.jspecify.annotations.Nullable;

/** A database or a collection. */
final class GuardedStore extends MongoProxy {

    private static final Pattern READ = Pattern.compile("find|distinct|watch|list.*|countDocuments|estimated.*");
    private static final Pattern WRITING_STAGE = Pattern.compile("\\$(out|merge)\\b");

    private final @Nullable ClientSession boundSession;

    /** @param boundSession that which the store adds to its operations, if any */
    GuardedStore(Object store, @Nullable ClientSession boundSession) {
        super(store);
        this.boundSession = boundSession;
    }

    @Override
    @Nullable
    Object handle(Invocation call) {
        Class<?> type = call.method().getReturnType();
        if (type == MongoDatabase.class || type == MongoCollection.class) {
            return new GuardedStore(Objects.requireNonNull(call.on(target)), boundSession).as(type);
        }
        if (MongoIterable.class.isAssignableFrom(type)) {
            return new GuardedQuery(Objects.requireNonNull(call.on(target)), this, call).as(type);
        }
        if (call.method().getName().startsWith("get")) {
            return call.on(target);
        }
        return run(call, limited -> call.on(limited == null ? target : limited));
    }

    /** Runs an operation. Its work gets a copy of the store with the time left, or null if the store needs none. */
    @Nullable
    Object run(Invocation operation, Function<@Nullable Object, @Nullable Object> work) {
        ClientSession session = operation.first() instanceof ClientSession given ? given : boundSession;
        boolean inTransaction = session != null && session.hasActiveTransaction();
        Runnable noteWrite = inTransaction && behind(session) instanceof GuardedSession guard ? guard::noteWrite : null;
        try (Wait wait = Deadline.waitFor("mongo").forceInterrupt().operation(identity(operation))) {
            return perform(wait, () -> {
                if (writes(operation)) {
                    Objects.requireNonNullElse(noteWrite, wait::mayTakeEffect).run();
                }
                Long millis = inTransaction ? null : timeoutMillis(wait, ownTimeoutMillis(), 0);
                try {
                    return work.apply(millis == null ? null : withTimeout(millis));
                } catch (RuntimeException failure) {
                    if (noteWrite != null) {
                        noteWrite.run();
                    }
                    throw failure;
                }
            });
        }
    }

    @Nullable
    Long ownTimeoutMillis() {
        return target instanceof MongoDatabase database
                ? database.getTimeout(MILLISECONDS)
                : ((MongoCollection<?>) target).getTimeout(MILLISECONDS);
    }

    static boolean writes(Invocation operation) {
        if (!operation.is("aggregate")) {
            return !READ.matcher(operation.method().getName()).matches();
        }
        return operation.arguments().stream()
                .anyMatch(argument -> argument instanceof List<?> stages
                        && !stages.isEmpty()
                        && WRITING_STAGE
                                .matcher(String.valueOf(stages.get(stages.size() - 1)))
                                .find());
    }

    private Object withTimeout(long millis) {
        return target instanceof MongoDatabase database
                ? database.withTimeout(millis, MILLISECONDS)
                : ((MongoCollection<?>) target).withTimeout(millis, MILLISECONDS);
    }

    /** The driver's options have no equality, so the documents say which operation this is. */
    private @Nullable Object identity(Invocation operation) {
        List<Object> documents = operation.arguments().stream()
                .filter(argument -> argument instanceof Bson || argument instanceof List)
                .toList();
        return target instanceof MongoCollection<?> collection && !documents.isEmpty()
                ? List.of(collection.getNamespace(), operation.method(), documents)
                : null;
    }
}

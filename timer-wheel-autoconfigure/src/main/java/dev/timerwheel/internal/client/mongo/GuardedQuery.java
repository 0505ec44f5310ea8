package dev.timerwheel.internal.client.mongo;

import com.mongodb.client.AggregateIterable;
import com.mongodb.client.FindIterable;
import com.mongodb.client.MongoCursor;
import com.mongodb.client.MongoIterable;
import com.mongodb.client.cursor.TimeoutMode;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Spliterators;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A query. It takes its timeout from its store when it is built, so it is built again with the time left when it runs. */
final class GuardedQuery extends MongoProxy {

    private final GuardedStore store;

    /** The store's method that made the query, and then the query's own that refined it. */
    private final List<Invocation> steps = new ArrayList<>();

    GuardedQuery(Object query, GuardedStore store, Invocation origin) {
        super(query);
        this.store = store;
        steps.add(origin);
    }

    @Override
    @SuppressWarnings({"ReferenceEquality", "unchecked"})
    @Nullable
    Object handle(Invocation call) {
        Class<?> type = call.method().getReturnType();
        if (MongoIterable.class.isAssignableFrom(type)) {
            Object refined = Objects.requireNonNull(call.on(target));
            if (refined == target && type.isInstance(self())) {
                steps.add(call);
                return self();
            }
            GuardedQuery derived = new GuardedQuery(refined, store, steps.get(0));
            derived.steps.addAll(steps.subList(1, steps.size()));
            derived.steps.add(call);
            return derived.as(type);
        }
        if (call.is("forEach") || call.is("spliterator")) {
            // Row by row, so that the application's action is outside our interrupt.
            MongoCursor<Object> rows = ((MongoIterable<Object>) self()).iterator();
            if (call.is("spliterator")) {
                return Spliterators.spliteratorUnknownSize(rows, 0);
            }
            rows.forEachRemaining((Consumer<Object>) call.arguments().get(0));
            return null;
        }
        boolean opensCursor = MongoCursor.class.isAssignableFrom(type);
        return store.run(steps.get(0), limited -> {
            Object result = call.on(limited == null ? target : rebuild(limited, opensCursor));
            return opensCursor
                    ? new GuardedCursor(Objects.requireNonNull(result), limited == null ? null : store).as(type)
                    : result;
        });
    }

    private Object rebuild(Object limited, boolean opensCursor) {
        Object query = Objects.requireNonNull(steps.get(0).on(limited));
        // Else the server would count all batches against the timeout. It stops a read whose connection closes.
        if (opensCursor && query instanceof FindIterable<?> find) {
            find.timeoutMode(TimeoutMode.ITERATION);
        } else if (opensCursor
                && query instanceof AggregateIterable<?> aggregate
                && !GuardedStore.writes(steps.get(0))) {
            aggregate.timeoutMode(TimeoutMode.ITERATION);
        }
        for (Invocation step : steps.subList(1, steps.size())) {
            query = Objects.requireNonNull(step.on(query));
        }
        return query;
    }
}

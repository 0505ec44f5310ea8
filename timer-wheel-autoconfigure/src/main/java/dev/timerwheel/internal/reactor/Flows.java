package dev.timerwheel.internal.reactor;

import java.util.function.UnaryOperator;
import kotlin.coroutines.CoroutineContext;
import kotlinx.coroutines.Job;
import kotlinx.coroutines.channels.BufferOverflow;
import kotlinx.coroutines.flow.Flow;
import kotlinx.coroutines.flow.FlowKt;
import kotlinx.coroutines.reactive.ReactiveFlowKt;
import kotlinx.coroutines.reactor.ReactorFlowKt;
import org.reactivestreams.Publisher;
import reactor.core.publisher.Flux;

/** Lets a Reactor operator work on a Kotlin {@code Flow}. */
public final class Flows {

    private Flows() {}

    /**
     * Spring's adapter would run the flow outside its collector's dispatcher, and 64 elements ahead of it. Here the flow
     * keeps the collector's context and is asked for one element at a time.
     */
    public static Object transform(Object flow, UnaryOperator<Publisher<Object>> operator) {
        Flow<Object> transformed = (collector, continuation) -> {
            CoroutineContext context =
                    Coroutines.withDeadline(continuation.getContext().minusKey(Job.Key));
            Publisher<Object> publisher = Flux.from(operator.apply(ReactorFlowKt.asFlux(cast(flow), context)))
                    .contextWrite(view -> view.put(Flows.class, context));
            return FlowKt.buffer(ReactiveFlowKt.asFlow(publisher), 0, BufferOverflow.SUSPEND)
                    .collect(collector, continuation);
        };
        return transformed;
    }

    /** For a flow that is subscribed to by an operator of {@link #transform}. */
    public static Publisher<Object> toPublisher(Object flow) {
        return Flux.deferContextual(view -> ReactorFlowKt.asFlux(cast(flow), view.<CoroutineContext>get(Flows.class)));
    }

    @SuppressWarnings("unchecked") // elements are only passed on
    private static Flow<Object> cast(Object flow) {
        return (Flow<Object>) flow;
    }
}

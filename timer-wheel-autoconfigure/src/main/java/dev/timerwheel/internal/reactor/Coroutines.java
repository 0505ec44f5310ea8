package dev.timerwheel.internal.reactor;

import dev.timerwheel.internal.call.Call;
import dev.timerwheel.internal.call.Visit;
import kotlin.coroutines.AbstractCoroutineContextElement;
import kotlin.coroutines.Continuation;
import kotlin.coroutines.CoroutineContext;
import kotlinx.coroutines.Dispatchers;
import kotlinx.coroutines.Job;
import kotlinx.coroutines.ThreadContextElement;
import kotlinx.coroutines.reactor.ReactorContext;
import org.jspecify.annotations.Nullable;

/**
 * Has a coroutine's blocking work see the timed call of its Reactor context, on whichever dispatcher it runs. Each
 * call has an instance of its own. Thread-safe.
 */
public final class Coroutines extends AbstractCoroutineContextElement implements ThreadContextElement<@Nullable Visit> {

    private static final CoroutineContext.Key<Coroutines> KEY = new CoroutineContext.Key<>() {};

    /** Whether the coroutine has heard of its timeout. What it runs from then on is in its catch and finally blocks. */
    private volatile boolean stopped;

    private Coroutines() {
        super(KEY);
    }

    /** Returns the context for a handler, given what the application has chosen, if anything. */
    public static CoroutineContext withDeadline(@Nullable Object chosen) {
        CoroutineContext context = chosen == null ? Dispatchers.getUnconfined() : (CoroutineContext) chosen;
        return context.plus(new Coroutines());
    }

    /** Returns a copy of a suspending function's arguments. Spring takes the function's context from the last. */
    public static @Nullable Object[] withDeadlineIn(@Nullable Object[] arguments) {
        @Nullable Object[] copy = arguments.clone();
        if (copy[copy.length - 1] instanceof Continuation<?> caller) {
            copy[copy.length - 1] = new InContext(caller, withDeadline(caller.getContext()));
        }
        return copy;
    }

    @Override
    public @Nullable Visit updateThreadContext(CoroutineContext context) {
        ReactorContext reactor = context.get(ReactorContext.Key);
        Call call = reactor == null ? null : CallContext.callIn(reactor.getContext());
        Job job = context.get(Job.Key);
        if (call != null && job != null && job.isCancelled() && call.hasTimedOut()) {
            stopped = true;
        }
        return Visit.begin(call, stopped);
    }

    @Override
    public void restoreThreadContext(CoroutineContext context, @Nullable Visit visit) {
        if (visit != null) {
            if (visit.wasStopped()) {
                stopped = true;
            }
            visit.unbind();
        }
    }

    private record InContext(Continuation<?> caller, CoroutineContext getContext) implements Continuation<Object> {

        @Override
        public void resumeWith(Object result) {
            caller.resumeWith(result);
        }
    }
}
